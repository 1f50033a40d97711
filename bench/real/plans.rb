# frozen_string_literal: true

require_relative "puma"
require_relative "solidus"

module RealBench
  # Records the shop, asks for a plan, and really runs one host of the set-up that it chose.
  class Plans
    CORES = 2

    # The processes that are recorded, and their traffic. A plan from a closed loop assumes random arrivals.
    RECORDED = [[1, :closed], [1, :even], [1, :random], [2, :closed]].freeze
    RECORDED_THREADS = 3
    RECORDED_LOAD = 0.6

    # The rates that are planned for, as multiples of what the recorded process can do; and the p95, as a multiple of
    # that of a lone client.
    GOALS = [[0.4, 2.0], [0.7, 3.0], [1.1, 2.5]].freeze

    RECORDING = 30
    TURN = 12

    def initialize(shop, pg_version, folder)
      @folder = FileUtils.mkdir_p(folder).first
      @servers = { 1 => Puma.new(shop, pg_version), 2 => Puma.new(shop, pg_version, workers: 2) }
    end

    def run(recorded)
      @servers.each_value.map { |server| Thread.new { server.warm_up } }.each(&:join)
      recorded.product(GOALS).map { |(processes, traffic), (load, slowness)| trial(processes, traffic, load, slowness) }
    ensure
      @servers.each_value(&:stop)
    end

    private

    def trial(processes, traffic, load, slowness)
      single = @servers[1].set(threads: RECORDED_THREADS)
      most = single.rate
      goal = { rate: load * most, p95: slowness * lone_p95(single), cores: CORES }
      path = record(processes, traffic, most, "#{processes}-#{traffic}-#{load}.gvlrec")
      plan = nil
      seconds = Bench.timed { plan = GvlCoz::Recording.load(path).plan(**goal) }
      real = plan.best && really(plan.best, goal[:rate] / plan.best.hosts, random: traffic != :even)
      { processes:, traffic:, plan: plan.to_h, seconds:, real: }
    end

    def lone_p95(server)
      sent = server.traffic.closed_loop(1) { |number| number <= 2 * Traffic::CYCLE }
      Bench.p95(sent.each_cons(2).map { |before, after| after - before })
    end

    def record(processes, traffic, most, name)
      server = @servers.fetch(processes).set(threads: RECORDED_THREADS)
      rate = most * RECORDED_LOAD
      path = server.collect("record") do
        next server.load(RECORDING) if traffic == :closed

        server.traffic.fixed_rate(rate, (rate * RECORDING).round, random: traffic == :random)
      end
      File.join(@folder, name).tap { |kept| FileUtils.cp(path, kept) }
    end

    # The capacity is taken around the other turns, so that one slow moment does not decide it.
    def really(best, rate, random:)
      server = @servers.fetch(best.processes).set(threads: best.threads)
      capacities = [server.rate]
      p95, with_spare = [rate, rate * 1.25].map do |own|
        Bench.p95(server.traffic.fixed_rate(own, (own * TURN).round, random:)).tap { capacities << server.rate }
      end
      { p95:, with_spare:, capacity: Bench.mean(capacities) * best.hosts, memory: server.memory }
    end
  end
end
