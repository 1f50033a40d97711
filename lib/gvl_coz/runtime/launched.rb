# frozen_string_literal: true

require_relative "collectors"
require_relative "../collecting/analyst_client"
require_relative "../formats/run_order"
require_relative "../support/endings"
require_relative "../support/forks"
require_relative "../support/guard"

module GvlCoz
  # Profiles or records a process under `gvl_coz run` or `record`, and each child that it forks.
  module Launched
    class << self
      # False without an order.
      def begin?
        order = @order = RunOrder.from_environment or return false
        AnalystClient.command_folder = order.questions

        # Threads do not survive a fork, so each child starts afresh.
        unless order.remaining_settings&.given&.key?(:turn)
          Forks.in_child { start(order) }
          Endings.if_called_off { start(order) }
        end
        start(order)
        true
      end

      # A recording starts again, so that the app's booting does not fill its tables. Nil without an order.
      def app_booted
        order = @order or return
        start(order) if order.remaining_settings&.kind == :recording && Collectors.finish_automatic(:recording)
        order
      end

      private

      def start(order)
        settings = order.remaining_settings or return
        settings = settings.with(crew: order.path) if settings.kind == :profile
        Collectors.start_automatic(settings, order.path)
      rescue StandardError => e
        Guard.say("not profiling process #{Process.pid}: #{e.message}")
      end
    end
  end
  private_constant :Launched
end
