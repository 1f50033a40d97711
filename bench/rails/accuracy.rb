# frozen_string_literal: true

require_relative "support"

module RailsBench
  # The cluster's clients open a connection for each request, so that a delayed worker would shed them.
  SETUPS = {
    "single" => { workers: 0, threads: 3, new_threads: 2, pages: { index: 2, show: 2 }, connections: 6 },
    "cluster" => { workers: 2, threads: 2, new_threads: 1, pages: { index: 1, show: 3 }, connections: 3,
                   keep_alive: false }
  }.freeze

  # Predicts five changes to one setup, and makes each for real.
  class Accuracy
    QUERY = "method:Product#stock_by_store"
    DATABASE = "wait:app/models/product.rb:12"
    RENDER = "event:render_collection.action_view"

    def initialize(stack, name, setup, scale)
      @name = name
      @setup = setup
      @scale = scale
      shape = setup.slice(:workers, :threads)
      @usual = Server.new(stack, **shape)
      @resized = Server.new(stack, **shape, threads: setup.fetch(:new_threads))
      @roomy = Server.new(stack, **shape, env: Bench::LARGE_HEAP)
      @threads = "#{setup.fetch(:threads)} to #{setup.fetch(:new_threads)} threads"
    end

    def run
      [@usual, @resized, @roomy].each { |server| server.web.ready && load(server, 8) }
      speedups = { QUERY => 0.5, DATABASE => database_speedup, RENDER => 0.5, "gc" => gc_speedup }
      truths = measure_truths
      predictions = replay(speedups) + (Bench.live? ? live(speedups) : [])
      predictions.map { |target, engine, estimate| cell(target, engine, estimate, truths.fetch(target), speedups) }
    ensure
      [@usual, @resized, @roomy].each { |server| server.web.stop }
    end

    private

    def load(server, seconds, **changes)
      traffic = RailsBench.traffic(@setup.fetch(:pages), **changes)
      server.load(seconds.ceil, traffic:, **@setup.slice(:connections, :keep_alive))
    end

    def record(server, seconds, **changes)
      GvlCoz::Recording.load(server.collect("record") { load(server, seconds, **changes) })
    end

    # The part of the queries' waits that is gone without their naps.
    def database_speedup
      usual, quick, none = [{}, { nap: 0 }, { stores: 0 }].map do |changes|
        shown = record(@usual, 3, **changes).to_h.fetch(:units).find { |unit| unit[:label] == "products#show" }
        shown.fetch(:blocked) / shown.fetch(:units)
      end
      ((usual - quick) / (usual - none)).clamp(0.05, 0.9).round(2)
    end

    # The part of GC's time that the larger heap really takes away.
    def gc_speedup
      before, after = [@usual, @roomy].map do |server|
        threads = record(server, 8).threads
        threads.sum(&:gc) / (threads.sum(&:held) - threads.sum(&:gc))
      end
      (1 - (after / before)).clamp(0.05, 0.9).round(2)
    end

    # In short turns, so that the machine's wandering speed affects all alike.
    def measure_truths
      variants = { nil => [@usual], QUERY => [@usual, { stores: 4 }], DATABASE => [@usual, { nap: 0 }],
                   RENDER => [@usual, { rows: 12 }], "gc" => [@roomy], @threads => [@resized] }
      rounds = Array.new([(25 * @scale).ceil, 3].max) do
        variants.to_a.shuffle.to_h.transform_values { |server, changes| load(server, 1, **changes.to_h).rate }
      end
      variants.keys.compact.to_h { |key| [key, Bench.change(rounds.map { |rates| rates[key] / rates[nil] })] }
    end

    def replay(speedups)
      recording = record(@usual, 20 * @scale)
      changes = speedups.to_h { |target, speedup| [target, { speedup: { target => speedup } }] }
      changes.merge(@threads => { threads: @setup.fetch(:new_threads) }).map do |target, change|
        prediction = recording.what_if(**change)
        warn "#{@name}, #{target}: #{prediction.reason}" unless prediction.throughput.change
        [target, "replay", prediction.throughput]
      end
    end

    def live(speedups)
      speedups.keys.group_by { |target| speedups.fetch(target) }.flat_map do |speedup, targets|
        seconds = (30 + (30 * targets.size)) * @scale
        path = @usual.collect("experiment", targets:, speedups: [speedup], duration: seconds) { load(@usual, seconds) }
        profile = GvlCoz::Profile.load(path)
        targets.map { |target| [target, "live", profile.predict(target, speedup:).throughput] }
      end
    end

    def cell(target, engine, estimate, truth, speedups)
      { workload: @name, target: [target, *speedups[target]&.then { "at #{(_1 * 100).round}%" }].join(" "), engine:,
        truth: truth[0], truth_low: truth[1], truth_high: truth[2], predicted: estimate.change, low: estimate.low,
        high: estimate.high }
    end
  end
end
