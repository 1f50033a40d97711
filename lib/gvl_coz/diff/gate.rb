# frozen_string_literal: true

require_relative "label_checks"
require_relative "pair"
require_relative "profiled_costs"
require_relative "recorded_costs"
require_relative "../values/estimate"

module GvlCoz
  module Diff
    # Whether any endpoint or job has surely regressed by more than a threshold, and what could not be judged.
    class Gate
      USUAL_THRESHOLD = 0.1

      # Of any alarm from all the checks together, if every figure had risen by just the threshold.
      FALSE_ALARM = 0.05

      # Of the units after the change. If fewer have labels that were judged, finding nothing is no pass.
      ENOUGH_JUDGED = 0.5

      attr_reader :threshold, :checks

      class << self
        # Of two recordings or two profiles.
        def between(before, after, threshold, label: nil, scope: nil)
          earlier, later = [before, after].map { |side| side.points.to_h { [_1, costs(side, _1, scope)] } } #: untyped
          new(earlier, later, threshold, label)
        end

        private

        def costs(side, point, scope)
          return RecordedCosts.new(side.tracks, point, scope).by_label if side.respond_to?(:tracks)

          ProfiledCosts.by_label(side.undelayed_windows(point), point)
        end
      end

      # Each side has Costs by point and then by label. With a label, only that one is judged, but the others still
      # show what the machine did.
      def initialize(before, after, threshold, label = nil)
        @threshold = threshold
        @sides = [before, after]
        all = (before.keys | after.keys).flat_map { |point| pairs_at(point, before[point].to_h, after[point].to_h) }
        @peers = all.select(&:enough?).group_by(&:point)
        @pairs = all.select { |pair| label.nil? || pair.label == label }
        tried = judge(@pairs.select(&:enough?))
        @checks = tried.values.flat_map(&:to_a)
        @judged = tried.select { |_pair, own| own.telling? }.transform_values(&:to_a)
      end

      def regressions = worst_first(:regressed)
      def suspects = worst_first(:suspect)

      # The Pairs that were, each with its checks, the costliest first.
      def judged = @judged.to_a

      # The Pairs that were not, each with the reason.
      def unjudged = (@pairs - @judged.keys).map { |pair| [pair, reason(pair)] }

      # The figures that no label could be judged by.
      def unmeasured = @judged.empty? ? [] : LabelChecks::METRICS - checks.map(&:metric)

      def verdict
        return :regressed if checks.any?(&:regressed?)

        units = judged.sum { |pair, _own| pair.after.units }
        units.positive? && units >= ENOUGH_JUDGED * @pairs.sum { _1.after.units } ? :passed : :too_little_data
      end

      # How much slower the unchanged code ran at each point, as a fraction, where there is enough of it to say.
      def machine
        @machine ||= @peers.select { |_point, pairs| pairs.size > HeldRise::MANY || pairs.any? { _1.code.varied? } }
                           .transform_values { |pairs| Math.exp(Median.of(pairs.map(&:pace))) - 1 }
      end

      # The same, with the time in which the GVL's holder had no core.
      def slowdown(point) = machine[point]&.then { ((1 + _1) * Median.of(@peers.fetch(point).map(&:stretch))) - 1 }

      # Whether any label there costs surely more, or surely less, by however little.
      def costlier?(point) = moved?(point, @sides.first, @sides.last)
      def cheaper?(point) = moved?(point, @sides.last, @sides.first)

      def to_h
        { threshold:, verdict:, machine: machine.map { |point, change| { point:, change: } }, unmeasured:,
          checks: checks.map(&:to_h), unjudged: unjudged.map do |pair, reason|
            { point: pair.point, label: pair.label, reason:, before: pair.before.units, after: pair.after.units }
          end }
      end

      private

      def moved?(point, from, to)
        Gate.new(from.slice(point), to.slice(point), Estimate::NEGLIGIBLE).verdict == :regressed
      end

      def pairs_at(point, before, after)
        labels = before.keys | after.keys
        pairs = labels.map { |label| Pair.new(point, label, before[label] || Costs.new, after[label] || Costs.new) }
        pairs.sort_by { |pair| [-pair.after.rows.sum(0.0, &:held), pair.label.to_s] }
      end

      def judge(pairs)
        chance = FALSE_ALARM / (pairs.size * LabelChecks::METRICS.size)
        pairs.to_h { |pair| [pair, LabelChecks.new(pair, @peers.fetch(pair.point) - [pair], threshold, chance)] }
      end

      def worst_first(verdict)
        found = checks.select { |check| check.verdict == verdict }.group_by { |check| [check.point, check.label] }
        largest = ->(own) { own.map { |check| check.change || Float::MAX }.max.to_f }
        found.values.sort_by.with_index { |own, index| [-largest[own], index] }.flatten(1)
      end

      def reason(pair)
        return :new if pair.before.units.zero? && pair.after.units.positive?
        return :gone if pair.after.units.zero? && pair.before.units.positive?

        pair.enough? ? :alone : :too_few
      end
    end
  end
end
