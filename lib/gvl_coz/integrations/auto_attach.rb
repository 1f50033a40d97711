# frozen_string_literal: true

require_relative "middleware"
require_relative "sidekiq_middleware"
require_relative "../runtime/launched"

module GvlCoz
  module Integrations
    # Under `gvl_coz run` and `record`, joins Rails, Puma and Sidekiq as the program loads them.
    module AutoAttach
      NAME = Module.instance_method(:name)

      # Wraps whatever app Puma loads.
      module PumaHook
        def app = Middleware.new(super)
      end

      # Sidekiq's command has loaded the app by the time that it makes a launcher.
      module SidekiqHook
        def initialize(...)
          SidekiqMiddleware.install
          super
        end
      end

      # Starts what the command asked for. The end of a class's body is an event that costs nothing
      # once the program is loaded.
      def self.begin
        TracePoint.new(:end) { |event| join(event.self) }.enable if Launched.begin?
      end

      def self.join(loaded)
        case NAME.bind_call(loaded)
        when "Rails::Application" then require_relative "railtie" if defined?(::Rails::Railtie)
        when "Puma::Configuration" then loaded.prepend(PumaHook)
        when "Sidekiq::Launcher" then loaded.prepend(SidekiqHook)
        end
      rescue StandardError, ScriptError => e
        warn "gvl_coz: not following #{loaded}: #{e.message}"
      end
    end
  end
end
