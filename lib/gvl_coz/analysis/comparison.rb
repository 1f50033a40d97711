# frozen_string_literal: true

require_relative "interval"
require_relative "latency_sample"
require_relative "ratio"

module GvlCoz
  module Analysis
    # One arm against its baselines, at one point. Each answer is nil where there is too little to go on.
    class Comparison
      # With two rounds, Student's t makes an interval three times as wide as with three.
      ENOUGH_ROUNDS = 3

      # On each side. With fewer, one visit more or less is a change of over 10%.
      ENOUGH_VISITS = 10

      # Counts of units give way to the work done where they are this few in a round and this uncertain, and if the
      # point's units made at least this much of the holds.
      FEW_VISITS = 60
      UNCERTAIN = 0.04
      MOST_HOLDS = 0.75

      # Delays can slow each unit's work by this much. A change that is surely larger is one in the mix of units.
      SAME_WORK = 0.15

      # Arms mostly have the same baselines, so comparisons at one point and label may share `known` samples.
      def initialize(pairs, point, label = nil, known = {})
        @known = known
        @sides = pairs.empty? ? [[], []] : pairs.transpose
        @point = point
        @label = label
      end

      def rounds = @sides.fetch(0).size
      def enough_rounds? = rounds >= ENOUGH_ROUNDS
      def enough_visits? = whole_runs? || rates.all? { |rate| rate.numerator >= ENOUGH_VISITS }

      def throughput
        return unless enough_rounds? && enough_visits?

        # A window's edges cut a count anywhere between two visits, however steady the rounds look.
        # Each of its two edges adds a variance of 1/12.
        variance = whole_runs? ? 0.0 : rates.sum(0.0) { |rate| rounds / 6.0 / (rate.numerator**2) }
        counted = Ratio.compare(rates.fetch(0), rates.fetch(1))&.widen(Math.sqrt(variance))
        (counted && work_done(counted)) || counted
      end

      # In real time, which no virtual speedup should change.
      def held_for_each_visit
        return if whole_runs? || !enough_rounds? || !enough_visits?

        changed, baseline = @sides.map do |side|
          Ratio.new(side.map { |windows| [windows.sum(&:held), windows.sum { |window| window.visits(@point) }] })
        end
        Ratio.compare(changed, baseline) if changed && baseline
      end

      # The reach of its interval, if each round's throughput had a standard deviation of 1.
      def unit_reach = Interval.student(rounds - 1) / Math.sqrt(rounds)

      def latency(metric)
        return unless enough_rounds?
        return unless samples.all? { |sample| sample.enough_for?(metric) && sample.whole_for?(metric) }

        LatencySample.compare(samples.fetch(0), samples.fetch(1), metric)
      end

      def units_too_long?
        enough_rounds? && enough_visits? && !samples.all? { |sample| sample.whole_for?(:p95) }
      end

      private

      def whole_runs? = @sides.any? { |side| side.any? { |windows| windows.any?(&:series) } }

      # A count of few, unequal units mostly says which of them fell into a window. The real time for which they
      # held the GVL measures their work whatever the mix, so long as the change left each unit's share alone.
      def work_done(counted)
        return unless few_and_uncertain?(counted) && units_hold_most?

        slowed = held_for_each_visit&.clearance
        return unless slowed && slowed <= SAME_WORK

        # Work that delays have slowed looks like more work, to the extent that the GVL had room for it.
        room = [1 - holds(1).value, 0.0].max
        by_work = Ratio.compare(holds(0), holds(1))&.widen(slowed * room)
        by_work if by_work && by_work.reach < counted.reach
      end

      def few_and_uncertain?(counted) = counted.reach >= UNCERTAIN && rates.fetch(0).numerator <= FEW_VISITS * rounds
      def holds(side) = Ratio.new(@sides.fetch(side).map { |windows| [windows.sum(&:held), windows.sum(&:elapsed)] })

      def units_hold_most?
        windows = @sides.fetch(1).flatten
        timed = windows.filter_map { |window| window.latencies(@point, nil) }.select { |record| record["times"] }
        units = timed.sum { |record| record["count"] }
        held_per_unit = timed.sum(0.0) { |record| record["times"].first } / [units, 1].max
        held_per_unit * rates.fetch(1).numerator >= windows.sum(&:held) * MOST_HOLDS
      end

      def rates
        @rates ||= @sides.map do |side|
          Ratio.new(side.map { |windows| [windows.sum { |window| window.visits(@point) }, windows.sum(&:elapsed)] })
        end
      end

      def samples
        @samples ||= @sides.map do |side|
          @known[side.map { |windows| windows.map(&:object_id) }] ||=
            LatencySample.new(side.map { |windows| windows.filter_map { |window| window.latencies(@point, @label) } })
        end
      end
    end
  end
end
