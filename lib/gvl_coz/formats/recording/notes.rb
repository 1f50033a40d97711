# frozen_string_literal: true

require_relative "sums"
require_relative "../profile/records"
require_relative "../shapes"

module GvlCoz
  module RecordingFile
    # The shape of each type of note in a recording, so that nothing downstream meets a damaged one.
    module Notes
      extend Shapes

      COUNT = ProfileFile::Records::COUNT
      TIME = ->(value) { value.is_a?(Integer) && value.between?(0, 2**62) }
      INDEX = ->(value) { value.is_a?(Integer) && value.between?(0, 2**18) }
      ANY = ->(_value) { true }
      SECONDS = 0..1e9
      FRAME = [maybe(String), maybe(String), maybe(Integer), ANY].freeze

      POINT_SUMS = { "point" => String, "visits" => COUNT, "latency" => 0..1e15,
                     "buckets" => ->(value) { Sums.buckets?(value) } }.freeze
      SUMS = { "seconds" => 0..1e7, "held" => SECONDS, "waited" => 0..1e12, "points" => list(POINT_SUMS),
               "forks" => maybe(COUNT) }.freeze

      SHAPES = {
        "header" => { "host" => maybe(String), "pid" => COUNT, "ruby" => String, "timeslice" => 0.001..1000,
                      "cores" => ->(value) { value.is_a?(Integer) && value.between?(1, 2**16) }, "program" => String,
                      "monotonic_ns" => TIME, "wall_ns" => TIME, "clock" => maybe(String), "from" => TIME,
                      "thread_mode" => maybe(String), "parent" => maybe(COUNT), "cpu" => maybe(SECONDS),
                      "set_up" => maybe(TIME), "quota" => maybe(0.001..1e6),
                      "release" => maybe(String), "segment" => maybe(String),
                      "folders" => { "root" => String, "ours" => String, "foreign" => list(String) } },
        "names" => { "kind" => String, "first" => 0..512, "names" => list(String) },
        "frames" => { "first" => INDEX, "frames" => list(tuple(*FRAME)) },
        "shared_calls" => { "first" => INDEX, "chains" => String, "calls" => maybe(String),
                            "frames" => maybe(list(tuple(String, *FRAME))) },
        "threads" => { "threads" => list(tuple(COUNT, maybe(String), ANY, Integer, Integer)) },
        "warning" => { "code" => String, "message" => String },
        "thread_mode" => { "cause" => String },
        "end" => { "dropped" => COUNT, "resident" => maybe(COUNT), "allocations" => maybe(table(COUNT)),
                   "fault" => maybe(String), "sockets" => maybe(COUNT), "sums" => maybe(SUMS),
                   "ready" => maybe(TIME), "at" => maybe(TIME), "cpu" => maybe(SECONDS), "reaped" => maybe(SECONDS),
                   "forked" => maybe({ "shared" => COUNT, "parent" => maybe(COUNT) }),
                   "cores" => maybe({ "own" => 0..1e6, "idle" => 0..1e6, "throttled" => maybe(0..1e6),
                                      "group" => maybe(0..1e6) }) }
      }.freeze

      # Nil if it is damaged. A type that this version does not know is sound, and is skipped later.
      def self.parse(payload)
        note = JSON.parse(Text.valid(payload))
        note if note.is_a?(Hash) && fits?(note, SHAPES.fetch(note["type"], {}))
      rescue JSON::ParserError
        nil
      end
    end
  end
end
