# frozen_string_literal: true

require_relative "../formats/latency_buckets"

module GvlCoz
  module Experiments
    # How long experiments must settle and run, in virtual seconds, judged by the busiest point.
    # A rare point gathers its visits over many experiments instead of holding the others up.
    class Pace
      ENOUGH_VISITS = 20
      SHORTEST = 0.1
      LONGEST = 30.0
      SHORTEST_SETTLING = 0.02

      # Threads that wake each other may have a queue between them, which must fill or drain first.
      QUEUE_SETTLING_VISITS = 40
      QUEUE_SETTLING_LIMIT = 0.2
      COUPLED_WAKEUPS_PER_VISIT = 0.05

      # Short experiments give a first answer soon. Later ones grow, which wastes less on settling,
      # dilutes whatever settling missed, and keeps files small.
      GROWTH = 0.01
      SECONDS_PER_SETTLING = 8.0
      MOST_SETTLINGS = 5.0
      GROWTH_LIMIT = 2.0
      HEAD_START = 0.05
      SHORTEST_IN_STEP = 0.2

      MEMORY = 0.7

      # Throughput settles within a few holds. Latency takes whole units, and is what is given up.
      SETTLING_WHEN_SHORT = 0.25

      attr_reader :settling, :length, :longest_unit

      # The most that an experiment may take, with its settling.
      attr_writer :limit

      def initialize
        @settling = SHORTEST_SETTLING
        @length = SHORTEST
        @sums = Hash.new(0.0)
        @longest_unit = 0.0
        @limit = Float::INFINITY
      end

      # Takes a window without delays.
      def observe(window)
        point = window["points"].values.max_by { |each| each["visits"] } || {}
        latency = point["latency"] || {}
        news = window.slice("elapsed", "work", "wakeups").merge(point.slice("visits"), latency.slice("count", "sum"))
        @sums.transform_values! { |sum| sum * MEMORY }
        @sums.merge!(news) { |_key, sum, more| sum + more.to_f }
        @longest_unit = [@longest_unit * MEMORY, LatencyBuckets.longest(latency.fetch("buckets", []))].max
      end

      def adjust(run_time)
        floor = (run_time * GROWTH).clamp(SHORTEST, GROWTH_LIMIT)
        settling = [SHORTEST_SETTLING, floor / 10, unit_time(floor), queue_time(floor)].max
        needed = [floor, settling * (run_time / SECONDS_PER_SETTLING).clamp(1.0, MOST_SETTLINGS),
                  time_for(ENOUGH_VISITS)].max
        @length = [needed, @length * 4, LONGEST].min
        @settling = [settling, @length].min
        return if @settling + @length <= @limit

        @settling = [@settling, @limit * SETTLING_WHEN_SHORT].min
        @length = @limit - @settling
      end

      # What an experiment would take with no limit, and its settling.
      def usual_experiment = unit_time(SHORTEST) + [unit_time(SHORTEST), time_for(ENOUGH_VISITS)].max

      def time_for(visits)
        @sums["visits"] < 0.5 ? LONGEST : visits * @sums["elapsed"] / @sums["visits"]
      end

      # From now, in real time. The others need a moment to hear of it.
      def window_in_step(plan)
        stretch = 1 / (1 - plan.speedup)
        opens_at = Clock.now + HEAD_START + (settling * stretch)
        opens_at..(opens_at + ([length, SHORTEST_IN_STEP].max * stretch))
      end

      private

      # Long enough for the units begun before the switch to finish.
      def unit_time(floor)
        return 2 * @sums["work"] / [@sums["visits"], 1.0].max if @sums["count"] < 0.5

        mean = @sums["sum"] / @sums["count"]
        @longest_unit.clamp(2 * mean, [10 * mean, floor].max)
      end

      def queue_time(floor)
        return 0.0 if @sums["wakeups"] <= @sums["visits"] * COUPLED_WAKEUPS_PER_VISIT

        limit = [QUEUE_SETTLING_LIMIT, floor].max
        [time_for(QUEUE_SETTLING_VISITS), limit].min
      end
    end
  end
end
