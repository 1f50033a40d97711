# frozen_string_literal: true

module GvlCoz
  module Analysis
    # A ratio with its 95% interval, kept as logarithms: the centre, and the reach on each side.
    class Interval
      # Both are at 97.5%, which leaves 95% between the two sides. Student's are for 1 to 5 degrees of freedom.
      NORMAL_QUANTILE = 1.959964
      SMALL_STUDENT_QUANTILES = [12.706, 4.303, 3.182, 2.776, 2.571].freeze

      # An upper bound must stay finite, since JSON has no Infinity.
      LARGEST_LOGARITHM = 20.0

      # Student's t at 97.5%: from a table, then by its expansion around the normal quantile.
      def self.student(degrees)
        SMALL_STUDENT_QUANTILES.fetch(degrees - 1) do
          NORMAL_QUANTILE + (2.3723 / degrees) + (2.8226 / (degrees**2)) + (2.556 / (degrees**3))
        end
      end

      # The 95% reach of a total, from what each independent round contributed to its error.
      def self.reach(residuals)
        rounds = residuals.size
        squares = residuals.sum(0.0) { |residual| residual * residual }
        student(rounds - 1) * Math.sqrt(squares * rounds / (rounds - 1))
      end

      def initialize(centre, below, above = below)
        @centre = centre
        @below = below
        @above = above
      end

      def ratio = Math.exp(@centre)
      def change = ratio - 1
      def low = Math.exp(@centre - @below) - 1
      def high = Math.exp([@centre + @above, LARGEST_LOGARITHM].min) - 1

      # How far the interval is from including "no change".
      def clearance = [low, -high, 0.0].max

      # Between their centres.
      def distance(other) = Math.log((1 + change) / (1 + other.change)).abs

      def reach = (@below + @above) / 2
      def at_least(reach) = Interval.new(@centre, [@below, reach].max, [@above, reach].max)

      # On that side alone.
      def widen_towards(other)
        apart = distance(other)
        other.change > change ? widen(0.0, apart) : widen(apart, 0.0)
      end

      # Adds an independent source of error.
      def widen(below, above = below)
        Interval.new(@centre, Math.hypot(@below, below), Math.hypot(@above, above))
      end
    end
  end
end
