# frozen_string_literal: true

require_relative "../experiments/obstacles"

module GvlCoz
  module Recorder
    # The names behind the numbers in the recorder's events, which only Ruby can tell.
    # Each goes once to the sink, which takes `note`, `calls` and `warning`.
    class Dictionary
      NAME_KINDS = %w[points labels regions].freeze

      def initialize(sink)
        @sink = sink
        @sent = Hash.new(0).merge!("calls" => 1)
        @threads = {}
      end

      def pass_on(all_threads:)
        pass_on_threads(all_threads)
        pass_on_stacks
        NAME_KINDS.each_with_index { |kind, number| pass_on_names(kind, number) }
      end

      private

      def pass_on_threads(all)
        rows = Native.recorded_threads(all).to_h { |row| [row.first, row] }
        changed = rows.values.reject { |row| @threads[row.first] == row }
        @threads = rows
        @sink.note("threads", threads: changed) if changed.any?
      end

      # Calls first: a frame always exists before a call that uses it.
      def pass_on_stacks
        calls = Native.calls(@sent["calls"])
        frames = Native.frames(@sent["frames"])
        @sink.note("frames", first: @sent["frames"], frames:) if frames.any?
        @sink.calls([@sent["calls"]].pack("V") + calls) unless calls.empty?
        @sent["frames"] += frames.size
        @sent["calls"] += calls.bytesize / 12
      end

      def pass_on_names(kind, number)
        names, overflowed = Native.recorded_names(number, @sent[kind])
        @sink.note("names", kind:, first: @sent[kind], names:) if names.any?
        @sent[kind] += names.size
        @sink.warning("too_many_names", Experiments::Obstacles.too_many(kind)) if overflowed
      end
    end
  end
end
