# frozen_string_literal: true

require_relative "comparison"
require_relative "../stacks/target"
require_relative "../support/spans"
require_relative "../values/blame"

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
      end

      # Only the processes that visited it: a job worker's experiments say nothing about requests.
      def at(point)
        (@at ||= {})[point] ||= begin
          visiting = runs.select { |run| run.visits.key?(point) }
          visiting.empty? || visiting.size == runs.size ? self : Dataset.new(visiting, [])
        end
      end

      # Whether each experiment was a whole run of the program.
      def whole_runs? = (@series ||= windows.filter_map(&:series)).any?
      def windows = @windows ||= runs.flat_map(&:windows)
      def points = @points ||= visits.keys.sort_by { |point| [-visits.fetch(point), point] }
      def speedups = @speedups ||= runs.flat_map(&:speedups).uniq.sort
      def entered_targets = @entered_targets ||= runs.flat_map(&:entered_targets).uniq
      def targets = @targets ||= runs.flat_map(&:targets).uniq
      def labels(point) = (@labels ||= {})[point] ||= runs.flat_map { |run| run.labels(point) }.uniq.sort
      def latency?(point) = windows.any? { |window| window.latencies(point, nil) }
      def undelayed_windows = @undelayed_windows ||= runs.flat_map(&:undelayed_windows)
      def placebo_arm = windows.find { |window| window.kind == "placebo" }&.arm
      def blame = @blame ||= runs.filter_map(&:blame).then { |records| Blame.new(records) if records.any? }
      def allocations = runs.filter_map(&:allocations).reduce(:+)

      # For each round that ran the arm: its windows, and the baselines to compare them with.
      def pairs(arm, phase = nil)
        (@pairs ||= {})[[arm, phase]] ||= begin
          all = by_arm.fetch(arm, []).filter_map do |run, pair|
            pair if phase.nil? || pair.flatten.all? { |window| phase.cover?(run, window) }
          end
          join_crews(all)
        end
      end

      # Those asked for, and those that the planner added and has run often enough to say anything.
      def speedups_for(target)
        measured = arms.fetch(target, []).select { |arm| pairs(arm).size >= Comparison::ENOUGH_ROUNDS }
        target == Target::GVL ? speedups : (speedups | measured.map(&:last)).sort
      end

      def share(target) = (@shares ||= {})[target] ||= measure_share(target)

      def library_shares
        runs.flat_map { |run| run.library_shares.keys }.uniq
            .to_h { |name| [name, mean(runs.map { |run| run.library_shares.fetch(name, 0.0) }).to_f] }
      end

      def nearest(target) = Target.new(target).nearest(entered_targets | runs.flat_map(&:sampled_names))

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

      def measure_share(target)
        return mean(runs.filter_map { |run| run.sampled_share(target) }) if Target.new(target).sampled?

        work = undelayed_windows.sum(0.0, &:work)
        return unless work.positive?

        in_target = undelayed_windows.sum(0.0) { |window| window.time_in(target) }
        ((in_target - runs.sum(0.0) { |run| waited_in(run, target) }) / work).clamp(0.0, 1.0)
      end

      def waited_in(run, target)
        waits = run.undelayed_windows.map { |window| window.waited_in(target) }
        return waits.compact.sum(0.0) if waits.all?

        run.undelayed_windows.sum(0.0) { |window| window.time_in(Target::GVL) } * part_of_waits(run, target)
      end

      # An older profile shows it only in its blame, which knows no more than each waiter's innermost region.
      def part_of_waits(run, target)
        rows = run.blame&.fetch("waits").to_a.reject { |row| BackgroundThread.named?(row[2]) }
        own = rows.select { |row| row[3] == Target.new(target).region_name }
        own.sum(0.0, &:last) / rows.sum(1e-9, &:last)
      end

      # Processes in step trade load with each other, so their round is one sample.
      def join_crews(pairs)
        together, alone = pairs.partition { |windows, _baselines| windows.fetch(0).crew }
        rounds = together.group_by { |windows, _baselines| [windows.fetch(0).crew, windows.fetch(0).round] }
        joined = rounds.values.map { |same| [same.flat_map(&:first), same.flat_map(&:last)] } #: Array[pair]
        alone + joined
      end

      def arms = @arms ||= windows.select { |window| window.kind == "target" }.map(&:arm).uniq.group_by { |arm| arm[1] }
      def rounds = whole_runs? ? { runs.fetch(0) => series_rounds } : runs.to_h { |run| [run, run.rounds] }

      def by_arm
        @by_arm ||= rounds.each_with_object({}) do |(run, own), index|
          own.each do |round|
            baselines = round[BASELINE] or next
            round.each { |arm, windows| (index[arm] ||= []) << [run, [windows, baselines]] }
          end
        end
      end

      # Where a run started other Ruby processes, the one that lasted longest is the run.
      def series_rounds
        windows.select(&:usable?).group_by { |window| [window.series, window.round] }.values.map do |round|
          round.group_by(&:arm).transform_values { |same| same.max_by(1, &:elapsed) }
        end
      end

      def mean(values) = (values.sum(0.0) / values.size if values.any?)

      # From the first start, since seconds since 1970 would leave a Float too few digits.
      def covered(runs)
        first = runs.map(&:began).min
        Spans.covered(runs.map { |run| [run.began - first, run.began - first + run.duration] }).to_f
      end
    end
  end
end
