# frozen_string_literal: true

require_relative "interval"
require_relative "ratio"
require_relative "../formats/latency_buckets"

module GvlCoz
  module Analysis
    # The latencies of one arm, round by round.
    class LatencySample
      FRACTIONS = { p50: 0.5, p95: 0.95, p99: 0.99 }.freeze

      # In all, and beyond a percentile. With fewer, a single unit decides the figure.
      ENOUGH_UNITS = 10
      ENOUGH_IN_TAIL = 4

      # Units that straddled a switch are left out, and are the slow ones. These many can be spared.
      STRADDLED_LIMITS = { mean: 0.02, p50: 0.05, p95: 0.015, p99: 0.003 }.freeze

      def self.compare(changed, baseline, metric)
        return Ratio.compare(changed.mean, baseline.mean) if metric == :mean

        centre, below, above = changed.log_percentile(FRACTIONS.fetch(metric))
        base, base_below, base_above = baseline.log_percentile(FRACTIONS.fetch(metric))
        Interval.new(centre - base, Math.hypot(below, base_above), Math.hypot(above, base_below))
      end

      attr_reader :mean

      # `rounds` has, for each round, the latency records of its windows.
      def initialize(rounds)
        @mean = Ratio.new(rounds.map { |records| [total(records, "sum"), total(records, "count")] })
        @straddled = total(rounds.flatten(1), "straddled")
        @rounds = rounds.map { |records| records.map { |record| record["buckets"] } }
        @buckets = LatencyBuckets.merge(@rounds.flatten(1))
        @count = @buckets.sum { |_bucket, units| units }
      end

      def enough_for?(metric)
        return mean.denominator >= ENOUGH_UNITS if metric == :mean

        @count >= ENOUGH_UNITS && @count * (1 - FRACTIONS.fetch(metric)) >= ENOUGH_IN_TAIL
      end

      def whole_for?(metric)
        @straddled <= @count * STRADDLED_LIMITS.fetch(metric)
      end

      def value(metric)
        return unless enough_for?(metric)

        metric == :mean ? mean.value : LatencyBuckets.seconds(position(FRACTIONS.fetch(metric)))
      end

      # Woodruff's method: find how uncertain the share of units below the percentile is, and read the
      # percentiles at both ends of that. Returns the logarithm, and its reach below and above.
      def log_percentile(fraction)
        centre = position(fraction)
        reach = (@reaches ||= {})[fraction] ||= share_reach(fraction, centre) #: Float
        scale = Math.log(2) / LatencyBuckets::PER_DOUBLING
        below = centre - position(fraction - reach)
        above = position(fraction + reach) - centre
        [centre * scale, below * scale, above * scale]
      end

      private

      def total(records, key)
        records.sum(0.0) { |record| record[key] }
      end

      # How many more of these units lie below the centre than the fraction would have. It is a hot loop.
      def surplus_below(flat, centre, fraction)
        edge = centre.floor
        bucket = index = all = below = within = 0
        while (gap = flat[index])
          units = flat[index + 1]
          all += units
          bucket += gap
          below += units if bucket < edge
          within += units if bucket == edge
          index += 2
        end
        below + (within * (centre - edge)) - (all * fraction)
      end

      def share_reach(fraction, centre)
        residuals = @rounds.map { |lists| lists.map { |flat| surplus_below(flat, centre, fraction) }.sum(0.0) / @count }
        independent = Interval::NORMAL_QUANTILE * Math.sqrt(fraction * (1 - fraction) / @count)
        [Interval.reach(residuals), independent].max
      end

      # In buckets, interpolated within one.
      def position(fraction)
        wanted = fraction.clamp(0.0, 1.0) * @count
        @buckets.each do |bucket, units|
          return bucket + (wanted / units) if units.positive? && wanted <= units

          wanted -= units
        end
        @buckets.fetch(-1).first + 1.0
      end
    end
  end
end
