# frozen_string_literal: true

require_relative "../formats/latency_buckets"

module GvlCoz
  module Experiments
    # How long experiments must settle and run, in virtual seconds, judged by the busiest point.
    # A rare point gathers its visits over many experiments instead of holding the others up.
    class Pace
      # In one window. With fewer, a visit more or less changes its count by over 5%.
      ENOUGH_VISITS = 20

      # Seconds. The shortest window is one of Ruby's timeslices; the longest bounds the wait for a rare point.
      SHORTEST = 0.1
      LONGEST = 30.0

      # Even with quick units, the threads need a moment to take up the new experiment.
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

      # Seconds for the other processes to hear of a window before it settles.
      HEAD_START = 0.05

      # Processes open and close a shared window a little apart, which matters less in a longer one.
      SHORTEST_IN_STEP = 0.2

      # The weight left to the past at each window. More is steadier, and less follows a change of load sooner.
      MEMORY = 0.7

      # Throughput settles within a few holds. Latency takes whole units, and is what is given up.
      SETTLING_WHEN_SHORT = 0.25

      # Settling grows with the shortest window allowed, and stays a small part of it.
      SETTLINGS_IN_FLOOR = 10

      # At one step, so that one quiet spell cannot make the next window very long.
      MOST_LENGTHENING = 4

      # The sums fade and never reach zero, so less than half a visit or unit counts as none.
      NEXT_TO_NONE = 0.5

      # Settling follows the longest unit, within these multiples of the mean, so that one outlier cannot set it.
      FEWEST_MEAN_UNITS = 2
      MOST_MEAN_UNITS = 10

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
        point = window["points"].values.max_by { |counts| counts["visits"] } || {}
        latency = point["latency"] || {}
        news = window.slice("elapsed", "work", "wakeups").merge(point.slice("visits"), latency.slice("count", "sum"))
        @sums.transform_values! { |sum| sum * MEMORY }
        @sums.merge!(news) { |_key, sum, more| sum + more.to_f }
        @longest_unit = [@longest_unit * MEMORY, LatencyBuckets.longest(latency.fetch("buckets", []))].max
      end

      def adjust(run_time)
        floor = (run_time * GROWTH).clamp(SHORTEST, GROWTH_LIMIT)
        settling = [SHORTEST_SETTLING, floor / SETTLINGS_IN_FLOOR, unit_time(floor), queue_time(floor)].max
        settlings = (run_time / SECONDS_PER_SETTLING).clamp(1.0, MOST_SETTLINGS)
        needed = [floor, settling * settlings, time_for(ENOUGH_VISITS)].max
        @length = [needed, @length * MOST_LENGTHENING, LONGEST].min
        @settling = [settling, @length].min
        return if @settling + @length <= @limit

        @settling = [@settling, @limit * SETTLING_WHEN_SHORT].min
        @length = @limit - @settling
      end

      # What an experiment would take with no limit, and its settling.
      def usual_experiment = unit_time(SHORTEST) + [unit_time(SHORTEST), time_for(ENOUGH_VISITS)].max

      def time_for(visits)
        return LONGEST if @sums["visits"] < NEXT_TO_NONE

        visits * @sums["elapsed"] / @sums["visits"]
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
        return FEWEST_MEAN_UNITS * @sums["work"] / [@sums["visits"], 1.0].max if @sums["count"] < NEXT_TO_NONE

        mean = @sums["sum"] / @sums["count"]
        @longest_unit.clamp(FEWEST_MEAN_UNITS * mean, [MOST_MEAN_UNITS * mean, floor].max)
      end

      def queue_time(floor)
        return 0.0 if @sums["wakeups"] <= @sums["visits"] * COUPLED_WAKEUPS_PER_VISIT

        limit = [QUEUE_SETTLING_LIMIT, floor].max
        [time_for(QUEUE_SETTLING_VISITS), limit].min
      end
    end
  end
end
