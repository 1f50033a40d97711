# frozen_string_literal: true

require_relative "puma"
require_relative "sidekiq"
require_relative "solidus"

module RealBench
  # Records the shop with one version of pg, and really makes each change. What it finds goes into a folder.
  class Trial
    THREADS = [1, 2, 3, 5, 8].freeze
    RECORDED = [2, 8].freeze
    CHANGES = { "near" => { delay: Solidus::NEAR }, "hot" => { rounds: Puma::ROUNDS / 2 }, "heap" => {},
                "workers" => {} }.freeze
    FIXES = %w[zones taxons navigation].freeze

    # The rounds before which a recording is made. Two of one load should agree.
    RECORDING_ROUNDS = [2, 6].freeze
    RECORDING = 30
    EXPERIMENT = 120
    WARM_UP_FIX = 8

    # Of what three threads can do, and the requests in a turn at that rate.
    FIXED_LOAD = 0.6
    FIXED_TURN = 40

    # A setting's name is its threads, and then any change.
    PAIRS = {
      "web" => RECORDED.flat_map do |from|
        changes = from == RECORDED.max ? CHANGES.keys : %w[near workers]
        [*(THREADS - [from]).map(&:to_s), *changes.map { |name| "#{from} #{name}" }].map { |to| [from.to_s, to] }
      end,
      "fixes" => RECORDED.product(FIXES).map { |threads, fix| [threads.to_s, "#{threads} #{fix}"] },
      "fixed" => [%w[8 3], ["8", "8 near"]],
      "jobs" => [%w[2 5], %w[2 8], %w[8 2], %w[8 5]]
    }.freeze

    def initialize(shop, pg_version, folder, most_rounds)
      @shop = shop
      @pg = pg_version
      @folder = FileUtils.mkdir_p(folder).first
      @most = most_rounds
    end

    def run(parts)
      @usual = Puma.new(@shop, @pg).tap(&:warm_up) if parts.intersect?(%w[web fixes fixed live])
      parts.each { |part| send(part) }
    ensure
      @usual&.stop
    end

    private

    def web
      @others = { "heap" => Puma.new(@shop, @pg, env: Bench::LARGE_HEAP), "workers" => Puma.new(@shop, @pg, workers: 2) }
      @others.each_value.map { |server| Thread.new { server.warm_up } }.each(&:join)
      measure("web", @most, method(:record_web)) { |name| server(name).rate }
    ensure
      @others&.each_value(&:stop)
    end

    # The short ones measure how much of a time each change takes away.
    def record_web(take)
      RECORDED.each { |threads| record("web #{threads} #{take}", server(threads.to_s)) { |puma| puma.load(RECORDING) } }
      ["8 heap", "1", "1 near"].each { |name| record("sized #{name} #{take}", server(name)) { |puma| puma.load(8) } }
    end

    def fixes
      @usual.traffic.paths = Traffic::PATHS_TO_FIX
      [nil, *FIXES].each { |fix| @usual.set(threads: 8, delay: 0, fix:).load(WARM_UP_FIX) }
      recordings = lambda do |take|
        RECORDED.each { |threads| record("fixes #{threads} #{take}", server(threads.to_s)) { _1.load(RECORDING) } }
      end
      measure("fixes", @most, recordings) { |name| server(name).rate }
    ensure
      @usual.traffic.paths = Traffic::PATHS
    end

    def fixed
      rate = Bench.median(Array.new(3) { server("3").rate }) * FIXED_LOAD
      count = (rate * RECORDING).round
      recordings = ->(take) { record("fixed 8 #{take}", server("8")) { |puma| puma.traffic.fixed_rate(rate, count) } }
      measure("fixed", @most / 2, recordings) { |name| Bench.p95(server(name).traffic.fixed_rate(rate, FIXED_TURN)) }
    end

    def jobs
      @shop.relay.delay = 0
      sidekiq = Sidekiq.new(@shop, @pg).tap(&:warm_up)
      @shop.relay.delay = Solidus::FAR
      recordings = lambda do |take|
        RECORDED.each do |threads|
          record("jobs #{threads} #{take}", sidekiq) do
            sidekiq.run(threads, 100 + (25 * threads))
          end
        end
      end
      measure("jobs", @most / 2, recordings) { |name| sidekiq.rate(name.to_i) }
    ensure
      sidekiq&.stop
    end

    def live
      path = server("8").collect("experiment") { @usual.load(EXPERIMENT) }
      FileUtils.cp(path, File.join(@folder, "live.jsonl"))
      record("live", server("8")) { |puma| puma.load(RECORDING) }
    end

    def server(name)
      threads, change = name.split
      @others.to_h.fetch(change, @usual).set(threads: threads.to_i, **CHANGES.fetch(change) { { fix: change } })
    end

    def record(name, watched)
      FileUtils.cp(watched.collect("record") { yield watched }, File.join(@folder, "#{name.tr(" ", "-")}.gvlrec"))
    end

    def measure(part, most, recordings, &)
      between = ->(round) { RECORDING_ROUNDS.index(round)&.then { |index| recordings.call(index + 1) } }
      turns = Bench::Turns.new.take(PAIRS.fetch(part), most: [most, Bench::Turns::FEWEST_ROUNDS].max, between:, &)
      File.write(File.join(@folder, "#{part}.json"), JSON.generate(turns.rounds))
    end
  end
end
