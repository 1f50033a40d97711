# frozen_string_literal: true

module GvlCoz
  module Planning
    # How the recorded rate of arrivals rose and fell, beyond what chance explains. More traffic swings by the same
    # parts, and just as slowly. In even time, which runs faster while the rate is high, there are no swings.
    class Swings
      # A window is at least so many seconds long, and has so many arrivals on average.
      SHORTEST_WINDOW = 0.5
      FEWEST_ARRIVALS = 8

      # Standard deviations by which the counts must vary more than those of random arrivals do.
      CHANCE = 3

      # Of the mean rate. Even time has to move on in every window.
      QUIETEST = 0.01

      # Seconds, after which the swings repeat.
      attr_reader :period

      # `times` are seconds, from 0 to `period`.
      def initialize(times, period)
        @period = period
        windows = (period / SHORTEST_WINDOW).floor.clamp(1, [times.size / FEWEST_ARRIVALS, 1].max)
        counts = Array.new(windows, 0)
        times.each { |time| counts[(time / period * windows).floor.clamp(0, windows - 1)] += 1 }
        @shares = shares(counts)
        @starts = @shares.each_with_object([0.0]) { |share, starts| starts << (starts.fetch(-1) + share) }
      end

      def any? = @shares.size > 1

      # The highest rate, as a multiple of the mean.
      def peak = @shares.max.to_f * @shares.size

      # Both ways count in periods.
      def to_even(time)
        window, part = (time * @shares.size).divmod(1)
        round, index = window.divmod(@shares.size)
        round + @starts.fetch(index) + (part * @shares.fetch(index))
      end

      def to_real(even)
        round, rest = even.divmod(1)
        index = (@starts.bsearch_index { |start| start > rest } || @shares.size) - 1
        round + ((index + ((rest - @starts.fetch(index)) / @shares.fetch(index))) / @shares.size)
      end

      private

      # Of the arrivals, for each window.
      def shares(counts)
        mean = counts.sum.fdiv(counts.size)
        real = real_part(counts, mean) or return [1.0]
        rates = counts.map { |count| [1 + (real * ((count / mean) - 1)), QUIETEST].max }
        total = rates.sum(0.0)
        rates.map { |rate| Float(rate / total) }
      end

      # Of the counts' distances from their mean, or nil. Chance alone makes the variance equal to the mean.
      def real_part(counts, mean)
        return if counts.size < 2

        dispersion = counts.sum(0.0) { |count| Float((count - mean)**2) } / (counts.size - 1) / mean
        Math.sqrt(1 - (1 / dispersion)) if dispersion > 1 + (CHANCE * Math.sqrt(2.0 / (counts.size - 1)))
      end
    end
  end
end
