# frozen_string_literal: true

require_relative "comparison"
require_relative "../stacks/target"
require_relative "../support/figures"
require_relative "../values/estimate"

module GvlCoz
  module Analysis
    # The warnings about one point. Each point is judged alone.
    class PointWarnings
      # Delays that surely slow each unit's work by more than this can hide a gain worth having.
      MUCH_SLOWER = 0.1

      # Seconds. Nobody is likely to wait for a longer run, so the advice changes.
      LONGEST_ADVISED = 3600
      TOO_LONG = "Deciding them all would take over an hour: name fewer targets, or replay a recording."

      # Advice aims well past the fewest rounds that give a prediction, whose intervals are wide.
      WANTED_ROUNDS = 8

      # Besides its targets, a round has about this many baselines and checks.
      EXTRA_EXPERIMENTS = 2

      # So few visits, in a run of more than so many seconds, mean that units are rare and not that the run was short.
      FEW_VISITS = Comparison::ENOUGH_VISITS * 3
      BRIEF_RUN = 1

      # Roughly what the wanted rounds take, for each experiment in a round.
      SECONDS_PER_ARM = 3

      # Advice is to run at least twice as long, since less would barely narrow an interval. Placebos come only in some
      # rounds, so they need more.
      LEAST_LONGER = 2.0
      LONGER_FOR_PLACEBOS = 3.0

      # The advice is rough, so it is rounded up to a step of seconds, and later to minutes.
      ADVICE_STEP = 5
      MINUTES_FROM = 120

      def initialize(dataset, predictor, point, speedup)
        @dataset = dataset
        @point = point
        @check = predictor.check(point)
        targets = dataset.targets & (dataset.entered_targets + [Target::GC, Target::GVL])
        # A latecomer that is still short of rounds says nothing about the length of the run.
        ready = targets.select { |target| predictor.comparison(target, speedup, point).enough_rounds? }
        targets = ready if ready.any? && dataset.runs.any? { |run| run.screened.positive? }
        @comparisons = targets.map { |target| predictor.comparison(target, speedup, point) }
        @estimates = targets.map { |target| predictor.predict(target, speedup, point).throughput }
        @slowed = slowed(predictor, targets)
      end

      def to_a
        return [] if @comparisons.empty?

        reason = arrival_limited || too_few_visits || too_short || unchecked
        reason ? [reason] : [imprecise, units_too_long, bias, machinery, @slowed].compact
      end

      private

      def arrival_limited
        return unless @check.arrival_limited?

        ["arrival_limited", "Work at #{@point} arrives at its own pace, so no speedup can raise its throughput, and " \
                            "experiments would misjudge its latency. Profile it under a load that waits for each " \
                            "answer, or with a backlog of jobs, or use `gvl_coz record` and `whatif`. " \
                            "If the load was only ramping up, use a warm-up."]
      end

      def too_few_visits
        return if @dataset.whole_runs?

        visits = @dataset.visits.fetch(@point)
        wanted = Comparison::ENOUGH_VISITS * WANTED_ROUNDS * (@comparisons.size + EXTRA_EXPERIMENTS)
        starved = @comparisons.any? { |comparison| comparison.enough_rounds? && !comparison.enough_visits? }
        return unless starved || (visits < FEW_VISITS && @dataset.duration > BRIEF_RUN)

        ["too_few_visits", "#{@point} was visited only #{Text.count(visits, "time")}, too few to compare. " \
                           "Run for about #{longer(wanted.fdiv([visits, 1].max))}, or mark a smaller unit of work."]
      end

      def too_short
        rounds = @comparisons.map(&:rounds).min.to_i
        return if rounds >= Comparison::ENOUGH_ROUNDS

        by_rounds = WANTED_ROUNDS / (rounds + 0.5) # One more was under way.
        least_seconds = (@comparisons.size + EXTRA_EXPERIMENTS) * SECONDS_PER_ARM
        factor = [by_rounds, least_seconds / [@dataset.duration, 0.001].max].max
        ["run_too_short", "The run was too short to predict anything at #{@point}: it completed " \
                          "#{Text.count(rounds, "round")} of experiments. Run for about #{longer(factor)}, " \
                          "or name fewer targets and speedups."]
      end

      def unchecked
        return if @check.passed?

        ["run_too_short", "The run was too short to tell whether #{@point} is limited by your code or by how fast " \
                          "work arrives, so its predictions are withheld. " \
                          "Run for about #{longer(LONGER_FOR_PLACEBOS)}."]
      end

      def imprecise
        undecided = @estimates.select { |estimate| estimate.verdict == :inconclusive }
        return if undecided.empty?

        widest_reach = undecided.map { |estimate| (estimate.high.to_f - estimate.low.to_f) / 2 }.max.to_f
        factor = (widest_reach / Estimate::NEGLIGIBLE)**2
        advice = @dataset.duration * factor > LONGEST_ADVISED ? TOO_LONG : "Run for about #{longer(factor)}."
        ["imprecise", "#{Text.count(undecided.size, "prediction")} at #{@point} cannot yet tell a gain from none. " \
                      "#{advice}"]
      end

      def units_too_long
        return if @comparisons.none?(&:units_too_long?)

        ["units_too_long", "Many units at #{@point} outlasted an experiment, so some latency predictions are " \
                           "withheld. Experiments lengthen as a run goes on: run for longer, or give slow units a " \
                           "point of their own."]
      end

      def bias
        return unless @check.bias > Estimate::NEGLIGIBLE

        ["placebo_bias", "Placebo experiments, which should change nothing, moved #{@point} by " \
                         "#{Figures.signed(@check.placebo_change)}%. The intervals were widened to match; a quieter " \
                         "machine may help."]
      end

      def machinery
        cost = @check.machinery
        return unless cost && cost.low > Estimate::NEGLIGIBLE

        ["machinery_overhead", "#{@point} ran #{Figures.percent(cost.change)} faster with the experiments " \
                               "switched off, so the predictions describe a slightly slower program than yours."]
      end

      def slowed(predictor, targets)
        all = Target.arms(targets, @dataset.speedups).filter_map do |target, speedup|
          held = predictor.comparison(target, speedup, @point).held_for_each_visit
          [target, speedup, held.change] if held && held.low > MUCH_SLOWER
        end #: Array[[String, Float, Float]]
        target, speedup, change = all.max_by(&:last) || return
        ["work_slowed", "In the experiments on #{target} at #{(speedup * 100).round}%, the GVL was held " \
                        "#{Figures.percent(change)} longer for each visit to #{@point}. Experiments pause threads, " \
                        "and a core that has been idle can run slower, so the true gain may be larger. Try a " \
                        "smaller --speedup, or use `gvl_coz record` and `whatif`."]
      end

      def longer(factor)
        wanted = @dataset.duration * [factor, LEAST_LONGER].max
        seconds = (wanted / ADVICE_STEP).ceil * ADVICE_STEP
        return "#{[seconds, ADVICE_STEP].max} s" if seconds < MINUTES_FROM

        "#{(seconds / 60.0).ceil} minutes"
      end
    end
  end
end
