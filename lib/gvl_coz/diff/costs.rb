# frozen_string_literal: true

require_relative "../analysis/ratio"

module GvlCoz
  module Diff
    # What the units with one label cost on one side of a diff.
    class Costs
      # The sums for one of a recording's units, or for all in one of a profile's periods. Nil is not measured.
      # offline/unit_costs.h describes the members, but for `samples`, which lists the place of each.
      Row = Struct.new(:units, :held, :coreless, :blocked, :longest_hold, :calls, :releases, :allocations, :samples)

      # Neighbouring units share the machine's moods, so it is batches of them that count as independent.
      BATCHES = 16
      FEWEST_ROWS = 8

      # A mean, with the variance of its logarithm.
      Mean = Struct.new(:value, :variance, :degrees)

      attr_reader :rows

      def initialize
        @rows = []
        @amounts = Hash.new { |all, metric| all[metric] = Hash.new(0.0) }
      end

      def units = rows.sum(&:units)
      def enough? = rows.size >= FEWEST_ROWS
      def measured?(metric) = rows.count { |row| row[metric] } >= FEWEST_ROWS
      def mean(metric) = ratio(rows.select { |row| row[metric] }) { |row| [row[metric], row.units] }

      # Of the sums of the two figures that the block gives for a row.
      def ratio(chosen = rows, &)
        count = [BATCHES, chosen.size].min
        batches = chosen.map(&).group_by.with_index { |_pair, index| index * count / chosen.size } #: untyped
        sums = Analysis::Ratio.new(batches.values.map { |pairs| pairs.transpose.map(&:sum) })
        squares = sums.value.positive? ? sums.residuals.sum(0.0) { |residual| residual**2 } : 0.0
        Mean.new(sums.value, squares * count / (count - 1), count - 1)
      end

      # For :held the amounts are samples.
      def add_at(metric, site, amount)
        @amounts[metric][site] += amount if site && amount.positive?
      end

      # How a unit's mean divides among the sites.
      def sites(metric)
        amounts = @amounts[metric]
        scale = mean(metric).value / amounts.values.sum(0.0)
        amounts.transform_values { |amount| amount * scale }
      end
    end
  end
end
