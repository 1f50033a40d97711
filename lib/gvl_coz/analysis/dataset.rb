# frozen_string_literal: true

module GvlCoz
  module Analysis
    # The runs that were read, indexed for the analysis.
    class Dataset
      BASELINE = ["baseline", nil, 0.0].freeze
      UNDELAYED = ["undelayed", nil, 0.0].freeze

      attr_reader :runs, :warnings, :visits

      def initialize(runs, warnings)
        # A launcher such as Bundler, or a helper process, is left out beside the ones that did the work.
        working = runs.reject { |run| run.visits.empty? }
        @runs = working.empty? ? runs : working
        @warnings = warnings | runs.flat_map(&:warnings)
        @visits = @runs.map(&:visits).reduce({}) { |sum, more| sum.merge(more) { |_point, one, other| one + other } }
        @rounds = @runs.flat_map(&:rounds)
      end

      def windows = @windows ||= runs.flat_map(&:windows)
      def points = @points ||= visits.keys.sort_by { |point| [-visits.fetch(point), point] }
      def speedups = @speedups ||= runs.flat_map(&:speedups).uniq.sort
      def entered_targets = @entered_targets ||= runs.flat_map(&:entered_targets).uniq
      def targets = @targets ||= runs.flat_map { |run| run.asked_targets || run.entered_targets }.uniq
      def labels(point) = windows.flat_map { |window| window.labels(point) }.uniq.sort
      def latency?(point) = windows.any? { |window| window.latencies(point, nil) }
      def undelayed_windows = @undelayed_windows ||= runs.flat_map(&:undelayed_windows)
      def placebo_arm = windows.find { |window| window.kind == "placebo" }&.arm

      # For each round that ran the arm: its windows, and the baselines to compare them with.
      def pairs(arm)
        @rounds.filter_map do |round|
          [round.fetch(arm), round.fetch(BASELINE)] if round.key?(arm) && round.key?(BASELINE)
        end
      end

      def share(target)
        work = undelayed_windows.sum(&:work)
        region = Target.region_name(target)
        [undelayed_windows.sum { |window| window.time_in(region) } / work, 1.0].min if work.positive?
      end

      # How long anything was being profiled.
      def duration
        covered(runs)
      end

      # Processes that ran side by side add up; runs one after another are averaged.
      def throughput(point)
        rates = runs.to_h { |run| [run, run.throughput(point)] }.compact
        span = covered(rates.keys)
        rates.sum { |run, rate| rate * run.duration } / span if span.positive?
      end

      private

      def covered(runs)
        reached = 0.0
        # Not `sum` with a block, which Ruby 4.0.6 can call twice for one element.
        spans = runs.sort_by(&:began).map do |run|
          overlap = [reached - run.began, 0.0].max
          reached = [reached, run.began + run.duration].max
          [run.duration - overlap, 0.0].max
        end
        spans.sum(0.0)
      end
    end
  end
end
