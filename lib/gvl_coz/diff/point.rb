# frozen_string_literal: true

require_relative "cause"
require_relative "curve"
require_relative "outcome"
require_relative "../values/estimate"
require_relative "../values/prediction"

module GvlCoz
  module Diff
    # What a change did at one point, beside what was predicted for it.
    class Point
      # `real` and `predicted` are Estimates. `outcome` is as Outcome gives it.
      Row = Struct.new(:metric, :before, :after, :real, :predicted, :outcome)

      # Replay may count queueing that the units' own times leave out. Then its change is of another quantity.
      SAME_BASELINE = 0.15

      # A fleet's size is an estimate, and moves by about this much as processes come and go.
      SAME_FLEET = 0.1

      # `slowdown` is how much slower the machine seems to have run, as a fraction, where that is allowed for.
      attr_reader :name, :cause, :slowdown

      # `stated` is the target and speedup that the user gave. Profiles come with the focus already applied.
      def initialize(sides, name, stated, gate, **focus)
        before, after = sides
        @before = before
        @gate = gate
        @explained = {}
        @name = name
        @focus = focus
        @periods = sides.map { |side| recorded? ? side.period(name, focus[:label]) : side.period(name) }
        ranks = recorded? ? before.ranking(point: name, **focus) : comparable_ranks(before, after)
        changed = recorded? ? settings(before, after) : {}
        @slowdown = gate.slowdown(name) if changed.empty? && !fleet?
        @cause = Cause.new(ranks, @periods, changed, stated, slowdown)
      end

      def engine = recorded? ? :replay : :live

      def rows
        @rows ||= Prediction::METRICS.filter_map do |metric|
          before, after = @periods
          next unless before.value(metric) || after.value(metric)

          real = attributed(beside_machine(after.since(before, metric)))
          predicted = predicted(metric, real.baseline.to_f)
          Row.new(metric, real.baseline, after.value(metric), real, predicted, Outcome.of(real, predicted))
        end
      end

      # Why nothing was predicted, where the replay says.
      def reason = (replayed.reason if recorded? && cause.known?)

      def to_h
        metrics = rows.to_h do |row|
          [row.metric, { before: row.before, after: row.after, real: row.real.to_h.except(:baseline),
                         predicted: row.predicted.to_h.except(:baseline), outcome: row.outcome }]
        end
        { point: name, engine:, cause: cause.to_h, metrics:, targets: cause.shifts.map(&:to_h) }
      end

      private

      def recorded? = @before.respond_to?(:what_if)

      # Its many machines and hours even each other out.
      def fleet? = recorded? && !@before.census(name).nil?

      # The interval also covers what the change would have been on a machine that kept its pace.
      def beside_machine(real)
        return real unless real.change && slowdown

        factor = (1 + slowdown.to_f)**(real.metric == :throughput ? 1 : -1)
        low, high = [real.low, real.high].flat_map { |bound| [bound, ((1 + bound.to_f) * factor) - 1] }.minmax
        Estimate.new(real.metric, **real.to_h.except(:verdict), low:, high:)
      end

      # Two runs of the same code differ too, so a change gets a verdict only if the files show something behind it.
      def attributed(real)
        return real if fleet? || cause.stated? || cause.settings.any?

        explained?(real.verdict) ? real : Estimate.new(real.metric, **real.to_h, verdict: :inconclusive)
      end

      # A target's time also falls on a quieter machine, so that is enough only where the gate has no clock.
      def explained?(verdict)
        @explained.fetch(verdict) do
          @explained[verdict] = case verdict
                                when :hurts then @gate.costlier?(name)
                                when :helps then (slowdown.nil? && cause.known?) || @gate.cheaper?(name)
                                else true
                                end
        end
      end

      # If only one profile counts waits for the GVL in its methods and lines, they would all seem to have changed.
      def comparable_ranks(*sides)
        mixed = sides.one? { |side| side.warnings.any? { |warning| warning.code == "shares_include_waits" } }
        @before.ranking.select { |rank| rank.point == name && !(mixed && Target.new(rank.target).sampled?) }
      end

      def settings(*sides)
        before, after = sides.map { |side| side.what_if(point: name).recorded.to_h.slice(:threads, :processes) }
        after.delete(:processes) if same_fleet?(sides)
        after.reject { |key, value| before.fetch(key, value) == value }
      end

      # A fleet that gains or loses hosts is following its load, which replay takes to have stayed the same.
      def same_fleet?(sides)
        before, after = sides.map { |side| side.census(name) }
        return false unless before && after

        near?(before.processes, after.processes) || !near?(before.hosts, after.hosts)
      end

      def near?(before, after) = (after - before).abs <= before * SAME_FLEET

      def replayed
        speedup = cause.speedup && { cause.target => cause.speedup }
        @before.what_if(point: name, speedup:, **cause.settings, **@focus)
      end

      def predicted(metric, baseline)
        return Estimate.new(metric) unless cause.known?

        estimate = recorded? ? replayed[metric] : curve.estimate(cause.speedup.to_f, metric)
        same = metric == :throughput || ((estimate.baseline.to_f / baseline) - 1).abs <= SAME_BASELINE
        same ? estimate : Estimate.new(metric)
      end

      def curve
        own = @before.predictions.select { |prediction| prediction.point == name && prediction.target == cause.target }
        Curve.new(own)
      end
    end
  end
end
