# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Replay
    # What an interval must allow for besides the luck of which units were recorded. All are logarithms.
    class Uncertainty
      # What no longer recording can remove. docs/benchmarks.md has the measurements.
      MODEL_ERROR = { throughput: 0.015, mean: 0.02 }.tap { |errors| errors.default = 0.03 }.freeze

      # The model's error also grows with the change that it predicts, by this part of it.
      PART_OF_CHANGE = 0.06

      # Where holders lack a core, so do the threads that wake, and their waits look longer than they would be.
      CROWDING = 3.0
      MOST_FOR_CROWDING = 0.15

      # A change of this size, or any larger, gets the whole of the model's error.
      LARGE = 0.2

      # A program with more methods than the caches hold runs quicker once it waits less, which no recording shows.
      # Its gain from shorter waits may be larger by the first of these parts. More processes keep the cores awake but
      # also share their caches, so their gain may differ either way by the second.
      MANY_METHODS = 500
      WARMER_FOR_WAITS = 0.5
      CACHES_FOR_PROCESSES = 0.25

      def initialize(fleet, change)
        @fleet = fleet
        @change = change
      end

      # `missed` is the error in a self-check, and `sensitivity` how much a queue magnifies the model's own.
      def widen(interval, metric, missed: 0.0, sensitivity: 1.0)
        effect = Math.log(1 + interval.change).abs
        weight = [[effect, size].max / LARGE, 1.0].min
        error = Math.hypot((MODEL_ERROR[metric] * sensitivity) + missed, crowding)
        reach = Math.hypot(error * weight, effect * Math.hypot(PART_OF_CHANGE, shared_caches))
        for_better = Math.hypot(reach, effect * warming)
        metric == :throughput ? interval.widen(reach, for_better) : interval.widen(for_better, reach)
      end

      private

      def crowding = [CROWDING * Float(@fleet.total(:coreless)) / @fleet.own_time, MOST_FOR_CROWDING].min

      def large_program? = @fleet.busiest.methods_seen > MANY_METHODS
      def shared_caches = large_program? && @change.processes.to_i > @fleet.processes ? CACHES_FOR_PROCESSES : 0.0

      def warming
        shorter_waits = @change.speedups.keys.any? { |target| %w[wait calls].include?(Target.new(target).kind) }
        large_program? && shorter_waits ? WARMER_FOR_WAITS : 0.0
      end

      # How far what is asked lies from what was recorded.
      def size
        recorded = @fleet.settings
        ratios = @change.settings.map do |name, value|
          recorded.key?(name) ? Math.log(value.to_f / recorded.fetch(name)).abs : LARGE
        end
        ratios.sum(0.0) + @change.speedups.sum(0.0) { |target, speedup| speedup * @fleet.share(target) }
      end
    end
  end
end
