# frozen_string_literal: true

require_relative "interval"

module GvlCoz
  module Analysis
    # A ratio of sums, such as visits over time, from one pair of figures for each round.
    class Ratio
      # Rounds are the independent samples. Pairing within them cancels drift, and differences between processes.
      def self.compare(changed, baseline)
        return unless changed.value.positive? && baseline.value.positive?

        residuals = changed.residuals.zip(baseline.residuals).map { |one, other| one - other.to_f }
        Interval.new(Math.log(changed.value / baseline.value), Interval.reach(residuals))
      end

      attr_reader :numerator, :denominator

      def initialize(parts)
        @parts = parts
        @numerator = parts.sum(0.0) { |top, _bottom| top }
        @denominator = parts.sum(0.0) { |_top, bottom| bottom }
      end

      def value
        denominator.positive? ? numerator / denominator : 0.0
      end

      # Each round's part in the ratio's relative error.
      def residuals
        @parts.map { |top, bottom| (top / numerator) - (bottom / denominator) }
      end
    end
  end
end
