# frozen_string_literal: true

module GvlCoz
  module Reports
    # How numbers are written for people. What was not measured is a dash.
    module Figures
      METRICS = { throughput: "throughput", mean: "mean latency", p50: "p50 latency", p95: "p95 latency",
                  p99: "p99 latency" }.freeze

      def self.percent(fraction)
        fraction ? "#{(fraction * 100).round}%" : "-"
      end

      def self.signed(fraction)
        points = (fraction.to_f * 100).round
        points.positive? ? "+#{points}" : points.to_s
      end

      def self.change(estimate)
        estimate.change ? "#{signed(estimate.change)}% (#{signed(estimate.low)} to #{signed(estimate.high)})" : "-"
      end

      def self.faster(speedup) = (speedup * 100).round == 50 ? "in half the time" : "in #{percent(speedup)} less time"

      def self.time(seconds)
        return "-" unless seconds

        seconds >= 1 ? "#{number(seconds)} s" : "#{number(seconds * 1000)} ms"
      end

      def self.number(value)
        if value >= 99.95
          value.round.to_s
        else
          format(value >= 1 ? "%.1f" : "%.2f", value)
        end
      end
    end
  end
  private_constant :Reports
end
