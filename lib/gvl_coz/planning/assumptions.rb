# frozen_string_literal: true

require_relative "../support/figures"

module GvlCoz
  module Planning
    # What a plan takes for granted, as sentences.
    class Assumptions
      # Other programs that take less of a host are not worth telling of.
      SOME_CORES = 0.05

      def initialize(planner)
        @planner = planner
      end

      def to_a = [arrivals, balancer, database, machine, @planner.memory.assumption]

      private

      def arrivals
        traffic = @planner.replays.traffic
        peak = Figures.number(traffic.swings.peak)
        swings = " The rate swings as it did, up to #{peak} times its mean." if traffic.swings.any?
        return "Units arrive as evenly or as burstily as they did in the recording.#{swings}" if traffic.recorded?

        "Units arrive at random, each by itself, since the recording does not show how yours do.#{swings} Real " \
          "traffic may come in worse bursts."
      end

      def balancer
        return "All hosts take jobs from one queue, and the p95 includes the wait in it." if @planner.server.jobs?

        "The balancer gives each host an equal share without regard to how busy it is. There, a unit goes to any " \
          "free thread, or waits its turn for one. The p95 includes that wait, and not the network."
      end

      def database
        "The database and other services answer as quickly as they did, under any load, and no lock is shared " \
          "between processes. Each thread has one connection, and Active Record's pool has room for every thread."
      end

      def machine
        cores = @planner.fleet.cores
        taken = cores.taken_by_others / cores.hosts
        others = ", and other programs take #{Figures.number(taken)} of them, as they did" if taken >= SOME_CORES
        "The cores are as fast as the recorded ones#{others}."
      end
    end
  end
end
