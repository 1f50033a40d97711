# frozen_string_literal: true

module GvlCoz
  module Continuous
    # Notices an unusually long wait for the GVL, in the counts that the timers keep anyway.
    class LongWaits
      # Seconds. A wait behind one or two busy threads' timeslices is shorter.
      SHORTEST = 0.25

      # `counts` are the buckets of the histogram of waits. A length is usual for `memory` seconds after it was met.
      def initialize(counts, memory)
        @counts = counts
        @memory = memory
        @met_at = {}
      end

      # If there has been one since the last look, the seconds that it was longer than.
      def look(counts, now)
        bucket = counts.each_index.reverse_each.find { |index| counts.fetch(index) > @counts.fetch(index) }
        @counts = counts
        return unless bucket

        over = (2.0**(bucket + Native::HISTOGRAM_FIRST_EXPONENT - 1)).to_f
        usual = @met_at.any? { |length, time| length >= over && now - time < @memory }
        @met_at[over] = now
        over if over >= SHORTEST && !usual
      end
    end
  end
end
