# frozen_string_literal: true

require_relative "../run_order"
require_relative "../running_profile"

module GvlCoz
  module Experiments
    # Profiles a process under `gvl_coz run`, and each child that it forks.
    module Autostart
      # Threads do not survive a fork, so each child starts a profile of its own.
      module FollowForks
        def _fork
          super.tap { |pid| Autostart.start if pid.zero? }
        end

        def daemon(*)
          super.tap { Autostart.start }
        end
      end

      def self.begin
        @order = RunOrder.from_environment or return
        Process.singleton_class.prepend(FollowForks) unless @order.remaining_settings&.turn
        start
      end

      def self.start
        settings = @order.remaining_settings
        RunningProfile.start_automatic(settings, @order.path) if settings
      rescue StandardError => e
        warn "gvl_coz: not profiling process #{Process.pid}: #{e.message}"
      end
    end
  end
end
