# frozen_string_literal: true

require_relative "../stacks/target"
require_relative "../support/checks"
require_relative "../values/settings"

module GvlCoz
  module Replay
    # What a what-if changes, checked. Whatever is nil stays as it was recorded.
    class Change
      # Wide enough for any real question, so what lies outside is a slip. Ruby counts a timeslice in 10 ms ticks.
      CORES = (1..65_536)
      PROCESSES = (1..65_536)
      TIMESLICES = (0.01..10.0)
      LOADS = (0.01..100.0)

      FOR_REAL = "Make the change for real under a load test, and record that."

      # Of the calls under a line. One is always left, in their place.
      MOST_CALLS_DROPPED = 0.99
      POOL_SIZES = (1..100_000)

      attr_reader :speedups, :threads, :processes, :cores, :timeslice, :load, :isolate, :pool, :unlock

      def initialize(speedup: nil, threads: nil, processes: nil, cores: nil, timeslice: nil, load: nil, **named)
        @speedups = parse(speedup || {})
        @threads = threads && Checks.within(threads, 1..Native::Model::MAX_WORKERS, "threads")
        @processes = processes && Checks.within(processes, PROCESSES, "processes")
        @cores = cores && Checks.within(cores, CORES, "cores")
        @timeslice = timeslice && Checks.within(timeslice, TIMESLICES, "timeslice, in seconds,")
        @load = load && Checks.within(load, LOADS, "load")
        take_names(**named)
        freeze
      end

      # All but the speedups.
      def settings = { threads:, processes:, cores:, timeslice:, load:, isolate:, pool:, unlock: }.compact

      # Sizes by name. Nil stands for the only pool there is.
      def pools = pool.is_a?(Hash) ? pool : { nil => pool }.compact
      def locks = Array(unlock)
      def resizes? = pools.any? || locks.any?

      # What to do instead of trusting a replay. Nobody can make the GVL go away, so its bound is not worth a run.
      def live_experiment
        kinds = speedups.keys.map { |target| Target.new(target).kind }
        return "Run live experiments, which need no model: gvl_coz run -- COMMAND" if kinds.include?(Target::GVL)
        return FOR_REAL if settings.any? || kinds.empty? || kinds.include?("calls")

        options = speedups.map { |target, speedup| "--target '#{target}' --speedup #{(speedup * 100).round}" }
        "Run the live experiment: gvl_coz run #{options.join(" ")} -- COMMAND"
      end

      private

      def take_names(isolate: nil, pool: nil, unlock: nil)
        @isolate = isolate && name(isolate)
        @pool = pool.is_a?(Hash) ? pool.to_h { |key, size| [name(key), pool_size(size)] } : pool && pool_size(pool)
        @unlock = unlock.is_a?(Array) ? unlock.map { |lock| name(lock) } : unlock && name(unlock)
      end

      def name(text) = Text.valid(text.to_s)
      def pool_size(size) = Checks.within(size, POOL_SIZES, "a pool's size")

      def parse(speedups)
        raise TypeError, "speedup must be a Hash, as in {\"region:db\" => 0.5}" unless speedups.is_a?(Hash)
        if speedups.size > Native::Model::MAX_TARGETS
          raise ArgumentError, "a what-if takes at most #{Native::Model::MAX_TARGETS} targets"
        end

        speedups.to_h do |target, speedup|
          spelling = Text.valid(Target.spelling(target))
          most = Target.new(spelling).calls? ? MOST_CALLS_DROPPED : Settings::MAX_SPEEDUP
          [spelling, Settings.speedup(speedup, most)]
        end
      end
    end
  end
end
