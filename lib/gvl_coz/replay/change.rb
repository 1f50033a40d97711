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
      TIMESLICES = (0.01..10.0)
      LOADS = (0.01..100.0)

      FOR_REAL = "Make the change for real under a load test, and record that."

      attr_reader :speedups, :threads, :processes, :cores, :timeslice, :load, :isolate

      def initialize(speedup: nil, threads: nil, processes: nil, cores: nil, timeslice: nil, load: nil, isolate: nil)
        @speedups = parse(speedup || {})
        @threads = threads && Checks.within(threads, 1..Native::Model::MAX_WORKERS, "threads")
        @processes = processes && Checks.within(processes, 1..Native::Model::MAX_PROCESSES, "processes")
        @cores = cores && Checks.within(cores, CORES, "cores")
        @timeslice = timeslice && Checks.within(timeslice, TIMESLICES, "timeslice, in seconds,")
        @load = load && Checks.within(load, LOADS, "load")
        @isolate = isolate && Text.valid(isolate.to_s)
        freeze
      end

      # All but the speedups.
      def settings = { threads:, processes:, cores:, timeslice:, load:, isolate: }.compact

      # What to do instead of trusting a replay.
      def live_experiment
        if settings.empty? && speedups.any?
          options = speedups.map { |target, speedup| "--target '#{target}' --speedup #{(speedup * 100).round}" }
          "Run the live experiment: gvl_coz run #{options.join(" ")} -- COMMAND"
        else
          FOR_REAL
        end
      end

      private

      def parse(speedups)
        raise TypeError, "speedup must be a Hash, as in {\"region:db\" => 0.5}" unless speedups.is_a?(Hash)
        if speedups.size > Native::Model::MAX_TARGETS
          raise ArgumentError, "a what-if takes at most #{Native::Model::MAX_TARGETS} targets"
        end

        speedups.to_h { |target, speedup| [Text.valid(Target.spelling(target)), Settings.speedup(speedup)] }
      end
    end
  end
end
