# frozen_string_literal: true

require_relative "../timers/origin"

module GvlCoz
  module Experiments
    # A stretch of a profile without delays. There are several a second, so the C core sums the threads' times over
    # them, and only the threads that are asked for cost any Ruby.
    class Period < Origin
      def initialize(first:)
        @edge = first ? :first : :open
        super(blame: true, allocations: true)
      end

      # A Snapshot of this period, but each thread has its times in all of them since the first. Yields the BlameTable.
      # It has the threads that finished since the last one. For a `summary` it also has the live ones, though not all
      # that never ran, and the stacks of long holds.
      def close(summary:, &)
        @edge = summary ? :summary : :close
        snapshot(finished: 0, stacks: summary, &)
      end

      private

      def read_process(_finished, _with_blame, stacks) = Native.read_at_edge(@edge, stacks)
    end
  end
end
