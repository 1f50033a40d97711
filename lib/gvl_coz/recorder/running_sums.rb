# frozen_string_literal: true

require_relative "../support/forks"
require_relative "../timers/allocation_counter"

module GvlCoz
  module Recorder
    # The sums in a whole recording's last note. A day's trend is drawn from them, without reading any events.
    class RunningSums
      def initialize
        Native.take_unit_sums
        @allocated = AllocationCounter.counts
        @forks = Forks.count
        @first = Native.gvl_totals
      end

      def stop
        @last = Native.gvl_totals if @last.nil?
      end

      def to_h = { allocations: AllocationCounter.since(@allocated), sums: }

      private

      # Nil if they are not known. A reader then works them out from the events.
      def sums
        first = @first
        last = @last
        rows = Native.take_unit_sums
        return unless first && last && rows

        seconds, held, waited = last.zip(first).map { |after, before| [after - before.to_f, 0.0].max.round(6) }
        points = rows.map { |point, visits, sum, buckets| { point:, visits:, latency: sum.round(6), buckets: } }
        { seconds:, held:, waited:, points:, forks: Forks.count - @forks }
      end
    end
  end
end
