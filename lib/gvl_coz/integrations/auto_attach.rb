# frozen_string_literal: true

require_relative "middleware"
require_relative "resque_hooks"
require_relative "sidekiq_middleware"
require_relative "../runtime/launched"
require_relative "../support/constants"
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

      # What goes before each class. Rails has a railtie instead.
      HOOKS = { "Puma::Configuration" => PumaHook, "Pitchfork::HttpServer" => PitchforkHook,
                "Sidekiq::Launcher" => SidekiqMiddleware.const_get(:Launch),
                "Resque::Job" => ResqueHooks::Job, "Resque::Worker" => ResqueHooks::Worker }.freeze

      # Starts what the command asked for. The end of a class's body is an event that costs nothing
      # once the program is loaded. What `ruby -r` names is loaded before we are.
      def self.begin
        return unless Launched.begin?

        HOOKS.each_key { |name| Constants.loaded(name)&.then { |loaded| join(loaded) } }
        TracePoint.new(:end) { |event| join(event.self) }.enable
      end

      def self.join(loaded)
        name = NAME.bind_call(loaded)
        require_relative "railtie" if name == "Rails::Application" && defined?(::Rails::Railtie)
        loaded.prepend(HOOKS.fetch(name)) if HOOKS.key?(name)
      rescue StandardError, ScriptError => e
        Guard.say("not following #{loaded}: #{e.message}")
      end
    end
  end
end
