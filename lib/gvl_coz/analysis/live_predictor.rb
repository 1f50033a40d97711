# frozen_string_literal: true

require_relative "comparison"
require_relative "latency_sample"
require_relative "method_check"
require_relative "phase"
require_relative "../stacks/target"
require_relative "../values/estimate"
require_relative "../values/prediction"

module GvlCoz
  module Analysis
    # Turns comparisons into predictions, allowing for what the checks on the method found.
    class LivePredictor
      # What more rounds cannot remove: a really faster program differs a little from a virtually faster
      # one, in caches and wake-up costs. docs/benchmarks.md has the measurements.
      MODEL_ERROR = 0.01

      # With fewer, a target's own rounds say too little about how much its throughput varies.
      FEW_ROUNDS = 10

      def initialize(dataset)
        @dataset = dataset
        @checks = {}
        @phases = {}
        @predictions = {}
        @baselines = {}
        @comparisons = {}
        @samples = {}
        @spreads = {}
      end

      def check(point)
        @checks[point] ||= MethodCheck.new(@dataset.at(point), point)
      end

      def comparison(target, speedup, point, label = nil)
        arm = ["target", target, Target.arm(target, speedup).last] #: arm
        @comparisons[[arm, point, label]] ||=
          Comparison.new(@dataset.at(point).pairs(arm, phase(target)), point, label, @samples[[point, label]] ||= {})
      end

      # Nil for a target that is in use throughout.
      def phase(target)
        phase = (@phases[target] ||= Phase.new(@dataset.runs, target))
        phase if phase.partial? && !@dataset.whole_runs?
      end

      def predict(target, speedup, point, label = nil)
        @predictions[[target, speedup, point, label]] ||= begin
          comparison = comparison(target, speedup, point, label)
          estimates = baselines(point, label).to_h do |metric, baseline|
            next [metric, predict(target, speedup, point).throughput] if label && metric == :throughput

            interval = metric == :throughput ? throughput(comparison, speedup, point) : comparison.latency(metric)
            diluting_phase = phase(target) if metric == :throughput
            [metric, estimate(metric, baseline, interval, check(point), diluting_phase)]
          end
          Prediction.new(target:, speedup:, point:, label:, estimates:)
        end
      end

      private

      # Among many targets with few rounds each, some agree with themselves by luck, and would head the ranking.
      def throughput(comparison, speedup, point)
        interval = comparison.throughput
        return interval unless interval && comparison.rounds < FEW_ROUNDS

        interval.at_least(usual_spread(speedup, point) * comparison.unit_reach)
      end

      def usual_spread(speedup, point)
        @spreads[[speedup, point]] ||= begin
          all = @dataset.at(point).targets.map { |target| comparison(target, speedup, point) }
          spreads = all.filter_map do |compared|
            interval = compared.throughput or next
            interval.reach / compared.unit_reach
          end
          spreads.sort.fetch((spreads.size - 1) / 2, 0.0)
        end
      end

      def baselines(point, label)
        @baselines[[point, label]] ||= latency_baselines(point, label).tap do |all|
          all[:throughput] = label ? baselines(point, nil)[:throughput] : @dataset.throughput(point)
        end
      end

      def latency_baselines(point, label)
        return {} unless @dataset.at(point).latency?(point)

        calm = @dataset.at(point).undelayed_windows
        sample = LatencySample.new([calm.filter_map { |window| window.latencies(point, label) }])
        Prediction::LATENCY_METRICS.to_h { |metric| [metric, sample.value(metric)] }
      end

      def estimate(metric, baseline, interval, check, phase)
        return Estimate.new(metric, baseline:, verdict: :arrival_limited) if check.arrival_limited?
        return Estimate.new(metric, baseline:) unless interval && check.passed?

        interval = interval.widen(MODEL_ERROR + check.bias)
        change, low, high = [interval.change, interval.low, interval.high].map { |bound| phase&.dilute(bound) || bound }
        Estimate.new(metric, baseline:, change:, low:, high:)
      end
    end
  end
end
