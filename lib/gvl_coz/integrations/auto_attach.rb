# frozen_string_literal: true

require_relative "middleware"
require_relative "resque_hooks"
require_relative "sidekiq_middleware"
require_relative "../runtime/launched"
require_relative "../support/guard"

module GvlCoz
  module Integrations
    # Under `gvl_coz run` and `record`, joins Rails, the web servers and the job runners as the program loads them.
    module AutoAttach
      NAME = Module.instance_method(:name)

      # Wraps whatever app Puma loads.
      module PumaHook
        def app = Middleware.new(super)
      end

      # The same for Pitchfork, which loads it in the process that it then forks the workers from.
      module PitchforkHook
        private

        def build_app!(...)
          super.tap { self.app = Middleware.new(app) }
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
        when "Pitchfork::HttpServer" then loaded.prepend(PitchforkHook)
        when "Sidekiq::Launcher" then loaded.prepend(SidekiqMiddleware.const_get(:Launch))
        when "Resque::Job" then loaded.prepend(ResqueHooks::Job)
        when "Resque::Worker" then loaded.prepend(ResqueHooks::Worker)
        end
      rescue StandardError, ScriptError => e
        Guard.say("not following #{loaded}: #{e.message}")
      end
    end
  end
end
