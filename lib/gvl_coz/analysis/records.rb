# frozen_string_literal: true

require_relative "shapes"

module GvlCoz
  module Analysis
    # The shape of each type of record, so that nothing downstream meets a damaged one.
    module Records
      extend Shapes

      AMOUNT = (0..1e15)
      COUNT = ->(value) { value.is_a?(Integer) && AMOUNT.cover?(value) }

      BUCKETS = lambda do |flat|
        flat.is_a?(Array) && flat.size.even? && flat.all?(Integer) && flat.all?(0..(2**32)) &&
          flat.each_slice(2).sum(&:first) < 4096
      end
      LATENCY = { "count" => COUNT, "sum" => AMOUNT, "straddled" => COUNT, "buckets" => BUCKETS }.freeze
      POINT = { "visits" => COUNT, "visits_so_far" => COUNT, "latency" => maybe(LATENCY),
                "labels" => maybe(table(LATENCY)) }.freeze
      THREAD = { "id" => maybe(COUNT), "name" => maybe(String), "wall" => AMOUNT, "held" => AMOUNT, "waited" => AMOUNT,
                 "blocked" => AMOUNT, "gc" => AMOUNT, "releases" => COUNT, "preemptions" => COUNT }.freeze
      HOLD = { "holder" => String, "count" => COUNT, "total" => AMOUNT, "squares" => AMOUNT, "longest" => AMOUNT,
               "place" => maybe(String), "stack" => list(String) }.freeze
      BLAME = { "waits" => list(tuple(String, maybe(String), String, maybe(String), AMOUNT)),
                "holds" => list(HOLD) }.freeze
      FIGURE = maybe(-1e15..1e15)
      ESTIMATE = { "baseline" => FIGURE, "change" => FIGURE, "low" => FIGURE, "high" => FIGURE,
                   "verdict" => String }.freeze
      LATENCIES = %w[mean p50 p95 p99].to_h { |key| [key, ESTIMATE] }.freeze
      REPLAYED = { "target" => String, "speedup" => 0..0.9, "point" => String, "throughput" => ESTIMATE,
                   "capacity" => maybe(ESTIMATE), "latency" => maybe(LATENCIES),
                   "traffic" => maybe(String), "queueing" => maybe(String), "reason" => maybe(String) }.freeze

      SHAPES = {
        "header" => { "run" => String, "host" => maybe(String), "pid" => COUNT, "wall" => AMOUNT,
                      "targets" => maybe(list(String)), "speedups" => list(0..0.9) },
        "experiment" => { "round" => COUNT, "kind" => String, "target" => maybe(String), "speedup" => 0..0.9,
                          "at" => AMOUNT, "real" => AMOUNT, "elapsed" => Numeric, "work" => AMOUNT, "held" => Numeric,
                          "preempted" => AMOUNT, "gc" => maybe(Numeric), "waited" => maybe(Numeric),
                          "points" => table(POINT), "regions" => table(AMOUNT) },
        "summary" => { "duration" => AMOUNT, "visits" => table(COUNT), "regions" => list(String),
                       "threads" => list(THREAD), "blame" => maybe(BLAME), "allocations" => maybe(table(Numeric)) },
        "survey" => { "began" => AMOUNT, "at" => AMOUNT, "screened" => COUNT, "seen" => list(String),
                      "targets" => table({ "share" => AMOUNT, "first" => AMOUNT, "last" => AMOUNT }),
                      "libraries" => table(AMOUNT), "names" => list(String) },
        "replay" => { "visits" => COUNT, "predictions" => list(REPLAYED) },
        "warning" => { "code" => String, "message" => String }
      }.freeze

      # A record of a type that this version does not know is sound, and is skipped later.
      def self.sound?(record)
        record["type"].is_a?(String) && fits?(record, SHAPES.fetch(record["type"], {}))
      end
    end
  end
end
