# frozen_string_literal: true

require_relative "traffic"
require_relative "../analysis/interval"
require_relative "../replay/change"
require_relative "../replay/doubts"
require_relative "../replay/fleet"
require_relative "../replay/resources"

module GvlCoz
  module Planning
    # Replays a set-up: flat out for its capacity, or with arrivals at some rate for its p95.
    class Replays
      # About a twentieth of a second. A plan takes some dozens of replays, and has ten seconds.
      STEPS = 1_200_000
      MOST_JOBS = 40_000

      # Each step takes twice as long with so many processes.
      SLOWER_WITH = 16.0

      # Where that is too few for all the processes that share a queue, fewer take their share of the traffic. They
      # absorb a burst less well, so the p95 errs on the high side.
      GROUPS = [64, 48, 32, 24, 16, 12, 8, 6, 4, 3, 2].freeze
      JOBS_A_THREAD = 25
      WARM_UP_A_THREAD = 3

      # Flat out, the processes do not depend on each other but for the cores.
      FLAT_OUT_GROUP = 4

      # Of one thread's time. With less to do, hardly any unit meets another.
      IDLE = 0.004

      attr_reader :traffic

      # With `one_queue`, the processes of all hosts take their work from the same place.
      def initialize(fleet, sample, cores, one_queue:, threaded:, label:, seed:)
        @fleet = fleet
        @sample = sample
        @cores = cores
        @one_queue = one_queue
        @threaded = threaded
        @label = label
        @seed = seed
        @traffic = Traffic.new(fleet, seed)
        @flat_out = {}
        @latencies = {}
        @doubts = {}
      end

      # Units a second. `changed` is for Replay::Change, or is `growing_neighbours`.
      def capacity(set_up, **changed)
        flat_out(set_up, **changed).values.first.to_f * set_up.all_processes / few(set_up)
      end

      # The reach of the capacity's interval that comes of which units were recorded, as a logarithm.
      def capacity_reach(set_up) = intervals(flat_out(set_up))[:throughput]&.reach.to_f

      # An Interval whose ratio is the seconds, or nil if there are too few units.
      def p95(set_up, rate)
        each_process = rate * @sample.ratio(:jobs, :visits) / set_up.all_processes
        @latencies[[set_up, rate]] ||= intervals(under_load(set_up, [each_process, idle_rate].max))
        @latencies.fetch([set_up, rate])[:p95]
      end

      # What the recording leaves open, if the other answer would lower the capacity with so many threads. Every replay
      # of that count then takes the worse one.
      def doubts(threads)
        @doubts[threads] ||= begin
          asked = change(1, threads)
          open = Replay::Doubts.new(@fleet).about(Replay::Change.new(threads: asked.threads))
          usual = rate_of(asked) if open.any?
          open.select { |doubt| Math.log(usual.to_f / rate_of(asked, **doubt.both, **doubt.changed)) > doubt.tolerance }
        end
      end

      private

      def few(set_up) = [set_up.processes, FLAT_OUT_GROUP].min
      def idle_rate = IDLE / @sample.job_length
      def rate_of(change, **variant) = replay(change, 1, backlog: true, **variant).values.first || 1e-9
      def worse(threads) = doubts(threads).reduce({}) { |all, doubt| all.merge(doubt.both, doubt.changed) }

      def replay(change, count, **variant) = @fleet.replay_some(change, count, chosen: @sample.models, **variant)
      def intervals(outcome) = Replay::Fleet.intervals(outcome, nil, @seed)

      def flat_out(set_up, growing_neighbours: false, **changed)
        @flat_out[[set_up.processes, set_up.threads, growing_neighbours, changed]] ||=
          replay(change(set_up.processes, set_up.threads, **changed), few(set_up),
                 backlog: true, growing_neighbours:, **worse(set_up.threads))
      end

      # On each of the recorded hosts, which have other programs to allow for. The database's pool follows the threads.
      def change(processes, threads, pool: {}, unlock: nil)
        hosts = [@fleet.cores.hosts, Replay::Change::CORES.end / [processes, @cores].max].min
        small = @sample.first.known_pools.any? { |size, of_database| of_database && size < threads }
        pool = pool.merge(Replay::Resources::ACTIVE_RECORD => threads) if small
        Replay::Change.new(processes: processes * hosts, cores: @cores * hosts, threads: (threads if @threaded), pool:,
                           unlock:)
      end

      def under_load(set_up, each_process)
        processes = group(set_up, each_process)
        rate = each_process * processes
        warmup = WARM_UP_A_THREAD * processes * set_up.threads
        times = traffic.times(rate, warmup + jobs(processes, set_up.threads, each_process) + 1)
        replay(change(set_up.processes, set_up.threads), processes,
               arrivals: times.pack("d*"), warmup:, label: @label,
               load: (each_process * @sample.ratio(:duration, :jobs)).clamp(1e-6, 1.0),
               **worse(set_up.threads))
      end

      def group(set_up, each_process)
        sharing = @one_queue ? set_up.all_processes : set_up.processes
        sizes = [sharing, *GROUPS].select { |size| size <= [sharing, GROUPS.fetch(0)].min }
        sizes.find do |size|
          needed = [JOBS_A_THREAD * size * set_up.threads, traffic.round(each_process * size)].max
          needed <= affordable(size, each_process)
        end || sizes.fetch(-1)
      end

      # Whole rounds of the swings, or else of the recorded jobs, so that each has its due weight.
      def jobs(processes, threads, each_process)
        recorded = @sample.models.map { |model| model[:jobs] }.max
        wanted = [affordable(processes, each_process), JOBS_A_THREAD * processes * threads, recorded].max
        swings = traffic.round(each_process * processes)
        round = swings.positive? ? [swings, 2 * wanted].min : recorded
        (wanted.fdiv(round).round.clamp(1..) * round).round
      end

      # Jobs for each model. The other threads go on at their recorded pace, however few jobs there are.
      def affordable(processes, each_process)
        others = (@sample.ratio(:steps, :duration) - @sample.ratio(:job_steps, :duration)) / each_process
        steps = (@sample.ratio(:job_steps, :jobs) + others) * (1 + (processes / SLOWER_WITH))
        ([STEPS / steps, MOST_JOBS].min / @sample.models.size).floor
      end
    end
  end
end
