# frozen_string_literal: true

require_relative "../values/estimate"

module GvlCoz
  module Diff
    # A profile's prediction for a speedup between those that it tried. Past the largest there is none.
    class Curve
      # A measured speedup is never quite a tried one.
      REACH = 0.05

      def initialize(predictions)
        @predictions = predictions.select { |prediction| prediction.speedup.positive? }.sort_by(&:speedup)
      end

      def estimate(speedup, metric)
        known = @predictions.select { |prediction| prediction[metric].change }
        above = known.find { |prediction| prediction.speedup >= speedup } || known.last
        return Estimate.new(metric) if above.nil? || speedup > above.speedup + REACH + 1e-9

        below = known.reverse.find { |prediction| prediction.speedup < above.speedup }
        between(below, above, speedup, metric)
      end

      private

      # In time for each unit, which a speedup changes in a straight line until something else is the limit.
      def between(below, above, speedup, metric)
        start = below&.speedup.to_f
        part = (speedup - start) / (above.speedup - start)
        change, low, high = %i[change low high].map do |key|
          from = below ? as_time(below[metric].to_h.fetch(key) + 1, metric) : 1.0
          to = as_time(above[metric].to_h.fetch(key) + 1, metric)
          as_time([from + ((to - from) * part), 1e-9].max.to_f, metric) - 1
        end
        Estimate.new(metric, baseline: above[metric].baseline, change:, low:, high:)
      end

      # And back again.
      def as_time(factor, metric) = metric == :throughput ? 1.0 / factor : factor
    end
  end
end
