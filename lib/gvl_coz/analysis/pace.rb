# frozen_string_literal: true

module GvlCoz
  module Analysis
    # How often each process records a segment, as far as the segments show.
    class Pace
      # Seconds: the default of the setting `every`.
      DEFAULT = 300.0

      # Times the median gap. A longer one has segments missing from it.
      LAPSE = 5

      # `usual` is the mean seconds from one segment of a process to its next, and `longest` the most to expect.
      attr_reader :usual, :longest

      # `segments` are in order of time.
      def initialize(segments)
        processes = segments.group_by { |card| [card.host, card.pid] }.values
        gaps = ordinary(processes.flat_map { |own| gaps_in(own) })

        # If most were seen only once, the gaps that were seen are the short ones.
        gaps = [] if 2 * processes.count(&:one?) > processes.size
        @usual = gaps.empty? ? DEFAULT : gaps.sum / gaps.size
        @longest = [2 * usual, *gaps.max].max
      end

      private

      def gaps_in(segments) = segments.each_cons(2).map { |one, other| other.from - one.from }

      def ordinary(gaps)
        median = gaps.sort[gaps.size / 2].to_f
        gaps.select { |gap| gap <= LAPSE * median }
      end
    end
  end
end
