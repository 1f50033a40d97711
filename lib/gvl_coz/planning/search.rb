# frozen_string_literal: true

require_relative "set_up"
require_relative "../replay/arrivals"

module GvlCoz
  module Planning
    # Finds the set-ups that meet a goal: the fewest hosts, then the fewest processes on each, then the fewest threads.
    class Search
      MOST_HOSTS = 100_000

      # Of a count of hosts. Replay is not exact enough to tell any closer two apart.
      PRECISION = 0.01

      # `most_processes` fit on a host, and there may be so many `connections` in all.
      def initialize(goal, replays, choices, most_processes:, connections:)
        @goal = goal
        @replays = replays
        @choices = choices
        @most_processes = most_processes
        @connections = connections
      end

      # Nil if there is none.
      def best
        return @best if defined?(@best)

        @best = fewest_hosts&.then { |hosts| cheapest_on(hosts) }
      end

      # The cheapest with each thing that one might rather have: more threads, more processes or another host.
      def alternatives
        chosen = best or return []
        more_threads = @choices.threads.select { |count| count > chosen.threads }.first(1)
        others = [fewest_threads(chosen.hosts, chosen.processes, more_threads),
                  *[chosen.processes + 1, @most_processes].map { |count| fewest_threads(chosen.hosts, count) },
                  cheapest_on(chosen.hosts + 1)]
        (others.compact.uniq - [chosen]).sort
      end

      private

      def meets?(set_up)
        return false unless set_up.processes.between?(1, processes_for(set_up.hosts, set_up.threads))
        return false unless keeps_up?(set_up.all_processes * @choices.rate(set_up.threads))

        keeps_up?(@replays.capacity(set_up)) && [@goal.peak, @goal.rate].all? { |rate| quick?(set_up, rate) }
      end

      def keeps_up?(capacity) = @goal.peak <= capacity * Replay::Arrivals::SATURATED
      def quick?(set_up, rate) = @replays.p95(set_up, rate)&.then { |p95| p95.ratio <= @goal.p95 } || false

      def processes_for(hosts, threads) = [@most_processes, *@connections&./(hosts * threads)].min.to_i
      def largest(hosts, threads) = SetUp.new(hosts, processes_for(hosts, threads), threads)

      def fewest_threads(hosts, processes, counts = @choices.threads)
        counts.map { |threads| SetUp.new(hosts, processes, threads) }.find { |set_up| meets?(set_up) }
      end

      # The count that does most goes first, and each other then has only to beat it.
      def fewest_hosts
        by_rate = @choices.threads.sort_by { |threads| [-@choices.rate(threads), threads] }
        by_rate.each_with_object([]) do |threads, found|
          below = found.last&.then { |fewest| (fewest * (1 - PRECISION)).ceil.clamp(0, fewest - 1) }
          hosts_with(threads, below)&.then { |hosts| found << hosts }
        end.last
      end

      def hosts_with(threads, below)
        fits = ->(hosts) { meets?(largest(hosts, threads)) }
        least = (@goal.peak / (@most_processes * @choices.rate(threads))).ceil
        most = [MOST_HOSTS, *below, *most_hosts(threads)].min.to_i
        return if least > most

        enough = below ? [most].find(&fits) : doubling(least, most).find(&fits)
        enough && first(least, enough, &fits)
      end

      # With the connections all in use, more hosts only spread the same processes more thinly.
      def most_hosts(threads)
        processes = @connections&./(threads) or return
        full = processes / @most_processes
        [full, full + 1].reject(&:zero?).max_by { |hosts| largest(hosts, threads).all_processes }
      end

      def doubling(least, most)
        steps = Enumerator.produce((least * 0.1).ceil) { |step| step * 2 }
        [least, *steps.take_while { |step| least + step < most }.map { |step| least + step }, most]
      end

      def cheapest_on(hosts)
        @choices.threads.each_with_object([]) do |threads, found|
          most = [processes_for(hosts, threads), *found.last(1).map { |cheapest| cheapest.processes - 1 }].min.to_i
          next unless meets?(SetUp.new(hosts, most, threads))

          found << SetUp.new(hosts, first(1, most) { |count| meets?(SetUp.new(hosts, count, threads)) }, threads)
        end.last
      end

      # The lowest count for which the block is true, which it is for `enough`.
      def first(least, enough)
        while least < enough * (1 - PRECISION)
          middle = (least + enough) / 2
          yield(middle) ? enough = middle : least = middle + 1
        end
        enough
      end
    end
  end
end
