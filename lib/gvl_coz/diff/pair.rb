# frozen_string_literal: true

require_relative "rise"
require_relative "site"
require_relative "unchanged_code"

module GvlCoz
  module Diff
    # One label's Costs before and after a change.
    class Pair
      attr_reader :point, :label, :before, :after

      def initialize(point, label, before, after)
        @point = point
        @label = label
        @before = before
        @after = after
        @means = {}
        @measured = {}
      end

      def enough? = before.enough? && after.enough?
      def measured?(metric) = @measured.fetch(metric) { @measured[metric] = both_have?(metric) }
      def means(metric) = @means[metric] ||= [before.mean(metric), after.mean(metric)]
      def values(metric) = means(metric).map(&:value)
      def rise(metric, floor = 1e-9) = Rise.between(means(metric).first, means(metric).last, floor)
      def code = @code ||= UnchangedCode.new(before, after)

      # How much slower its unchanged code ran, as a logarithm.
      def pace = @pace ||= rise(:held).logarithm - code.rise&.logarithm.to_f

      # By what factor its holds grew longer for want of a core.
      def stretch
        return 1.0 unless measured?(:coreless) && values(:held).all?(&:positive?)

        earlier, later = values(:coreless).zip(values(:held)).map { |lost, held| 1 + (lost / held.to_f) } #: untyped
        later / earlier
      end

      # The least that a unit's mean surely gained, once the mean before is scaled by `factor`.
      def sure_gain(metric, chance, factor = 1.0)
        earlier, later = means(metric)
        error = Math.sqrt((((earlier.value * factor)**2) * earlier.variance) + ((later.value**2) * later.variance))
        later.value - (earlier.value * factor) - (rise(metric).deviations(chance) * error)
      end

      # The site that added most, and its part of all that was added.
      def culprit(metric, factor = 1.0)
        site, added = Site.most_risen(before.sites(metric).transform_values { _1 * factor }, after.sites(metric))
        earlier, later = means(metric)
        [site, (added / [later.value - (earlier.value * factor), added].max)] if site && added
      end

      private

      def both_have?(metric) = before.measured?(metric) && after.measured?(metric)
    end
  end
end
