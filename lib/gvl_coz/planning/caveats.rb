# frozen_string_literal: true

require_relative "search"
require_relative "../support/figures"

module GvlCoz
  module Planning
    # Why nothing meets the goal, and what to beware of. Each comes after its code.
    class Caveats
      # Of its capacity. Several hosts that use less are there for the p95 alone.
      MOSTLY_IDLE = 0.3

      # Of the capacity. The other programs on a host are worth a warning if they may take more.
      NEIGHBOURS = 0.1

      def initialize(planner)
        @planner = planner
        @goal = planner.goal
        @replays = planner.replays
      end

      def too_slow
        ["unit_too_slow", "Even with a process to itself, one unit in twenty takes #{Figures.time(@planner.alone)} " \
                          "or more, so no number of hosts gives a p95 of #{Figures.time(@goal.p95)}. Make the slow " \
                          "units faster: `gvl_coz whatif --by p95` says how."]
      end

      def too_large
        ["memory_too_small", "One process takes #{Figures.bytes(@planner.memory.for(1).to_i)}, which is more than " \
                             "a host's #{Figures.bytes(@goal.memory.to_i)} of memory."]
      end

      def out_of_reach
        free = @goal.connections && @planner.search_within(nil).best
        return too_few_connections(free) if free

        ["too_many_hosts", "No set-up of up to #{Search::MOST_HOSTS} hosts meets the goal. A unit with a process to " \
                           "itself has a p95 of #{Figures.time(@planner.alone)}, and a process does at most " \
                           "#{Figures.number(@planner.choices.most)} units a second."]
      end

      def warnings
        best = @planner.set_ups.first
        about_best = best ? [close_call(best), mostly_idle(best), neighbours(best)] : []
        [@planner.refusal, cap, *about_best, *doubts, unknown_memory, unknown_arrivals].compact
      end

      private

      def too_few_connections(free)
        ["too_few_connections", "#{Text.count(@goal.connections.to_i, "database connection")} cannot carry " \
                                "#{Figures.number(@goal.peak)} units a second at that p95, at one for each thread. " \
                                "With no limit, the cheapest set-up has #{free.connections}. Raise the limit, or " \
                                "share the connections through a pooler such as PgBouncer."]
      end

      def cap
        resource = @planner.choices.cap or return
        ["capped", "The #{resource.kind} #{resource} caps each process at #{Figures.number(@planner.choices.most)} " \
                   "units a second, whatever its threads. The plan gives every process its own. If it guards " \
                   "something that they all share, no number of hosts does more than that. `gvl_coz whatif` says " \
                   "what lifting it would gain."]
      end

      def close_call(best)
        high = @planner.figures(best).fetch(:p95).fetch(:high)
        return if high <= @goal.p95

        ["close_call", "The p95 may be as high as #{Figures.time(high)}, which is past the goal. For more certainty, " \
                       "ask for more room with --spare, or record for longer."]
      end

      def mostly_idle(best)
        return unless best.hosts > 1 && @goal.peak < @replays.capacity(best) * MOSTLY_IDLE

        ["mostly_idle", "These hosts are mostly idle, because the goal leaves little time for queueing: a unit with " \
                        "a process to itself has a p95 of #{Figures.time(@planner.alone)}. A looser goal or faster " \
                        "units would save most of them."]
      end

      def neighbours(best)
        least = @replays.capacity(best, growing_neighbours: true)
        return if least >= @replays.capacity(best) * (1 - NEIGHBOURS)

        ["busy_neighbours", "If the other programs on a host do more as the traffic grows, as a database there " \
                            "would, the capacity is only #{Figures.number(least)} a second."]
      end

      def doubts
        @planner.choices.threads.flat_map { |threads| @replays.doubts(threads) }.map(&:reason).uniq.map do |reason|
          ["worse_case", "#{reason} The plan takes the worse case, so a cheaper set-up may do."]
        end
      end

      def unknown_memory
        return unless @goal.memory && !@planner.memory.for(1)

        ["memory_unknown", "The recording does not say how much memory a process takes, so that limit was not applied."]
      end

      def unknown_arrivals
        return if @planner.fleet.traffic != :arrivals || @replays.traffic.recorded?

        ["arrivals_unknown", "Many units found every thread busy, and the recording does not say when those arrived. " \
                             "Bursts may be worse than the plan allows for. Have the proxy send X-Request-Start, or " \
                             "give each unit its arrived_at."]
      end
    end
  end
end
