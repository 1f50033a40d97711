# frozen_string_literal: true

require_relative "comparison"
require_relative "dataset"
require_relative "interval"
require_relative "ratio"

module GvlCoz
  module Analysis
    # Whether experiments can be believed at one point.
    #
    # A placebo delays every thread and speeds nothing up, so its true gain is zero. Work that arrives
    # at its own pace cannot be delayed: it looks more frequent in virtual time, and the placebo "gains".
    class MethodCheck
      # Parts of the gain that a placebo shows when arrivals alone set the throughput. Above the first, they are taken
      # to set it. They are ruled out once the placebo's whole interval is below the second.
      CLEAR_GAIN = 0.25
      RULED_OUT = 0.6

      # A rate must grow by this factor to count as having risen. Less may be the machine's drift.
      CATCH_UP = 1.05

      def initialize(dataset, point)
        @dataset = dataset
        @point = point
        arm = dataset.placebo_arm
        @placebo = arm && Comparison.new(dataset.pairs(arm), point).throughput
        @full_gain = arm ? arm.last / (1 - arm.last) : 0.0
        @backlog = dataset.runs.any? { |run| backlog?(run) }
      end

      def arrival_limited?
        placebo = @placebo
        placebo_gains = !placebo.nil? && placebo.low.positive? && placebo.change > @full_gain * CLEAR_GAIN
        @backlog || placebo_gains
      end

      # Until this holds, a gain may be the arrivals' doing.
      def passed?
        return true if @dataset.whole_runs? # Each run starts when the last has ended.

        placebo = @placebo or return false
        !arrival_limited? && placebo.change <= @full_gain * CLEAR_GAIN && placebo.high < @full_gain * RULED_OUT
      end

      def placebo_change = @placebo&.change

      # The part of the placebo's change that noise cannot explain.
      def bias = @placebo&.clearance || 0.0

      # How much more the program does when not even baselines' jobs are triggered.
      def machinery
        Comparison.new(@dataset.pairs(Dataset::UNDELAYED), @point).throughput
      end

      private

      # Near capacity, delays leave a backlog that never clears, and placebos see a closed loop. Then the
      # baselines work harder than the program did before any delay, yet in all it gets no more done.
      def backlog?(run)
        opening, later = run.undelayed_windows.partition { |window| window.kind == "opening" }
        return false if [opening, later].any? { |windows| windows.size < Comparison::ENOUGH_ROUNDS }

        rose?(opening, later) { |window| window.visits(@point) } && rose?(opening, later, &:held) &&
          overall_rate(later) < rate(opening) { |window| window.visits(@point) }.value * CATCH_UP
      end

      def rose?(before, after, &)
        from = rate(before, &)
        to = rate(after, &)
        return false unless from.value.positive? && to.value > from.value * CATCH_UP

        noise = Math.hypot(Interval.reach(from.residuals), Interval.reach(to.residuals))
        Math.log(to.value / from.value) > noise
      end

      def rate(windows)
        Ratio.new(windows.map { |window| [yield(window), window.elapsed] })
      end

      def overall_rate(windows)
        first, last = windows.select { |window| window.visits(@point).positive? }.minmax_by(&:closed_at)
        return Float::INFINITY unless first && last && first != last

        (last.visits_so_far(@point) - first.visits_so_far(@point)) / (last.closed_at - first.closed_at)
      end
    end
  end
end
