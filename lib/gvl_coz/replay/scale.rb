# frozen_string_literal: true

module GvlCoz
  module Replay
    # Replays many processes by a few of them, which get their share of the traffic and of the cores.
    class Scale
      # The few are those of one host, since only they take work from one queue.
      def initialize(processes, hosts)
        @processes = processes
        @replayed = (processes / hosts).round.clamp(1, Native::Model::MAX_PROCESSES)
      end

      # How many processes each of the few stands for.
      def factor = @processes.fdiv(@replayed)

      # `settings` and `load` are for them all, and the result is for ProcessModel#replay?. A load in the settings is
      # already that of the few.
      def apply(settings, load:)
        all_cores = settings.fetch(:all_cores)
        settings.merge(processes: @replayed, load: settings.fetch(:load, load / factor),
                       cores: [settings.fetch(:cores) / factor, 0.01].max, quota: settings.fetch(:quota) / factor,
                       all_cores: all_cores.zero? ? 0 : (all_cores / factor).round.clamp(1..))
      end
    end
  end
end
