# frozen_string_literal: true

require_relative "session"
require_relative "../serving"
require_relative "../../runtime/mode_state"
require_relative "../../support/app"
require_relative "../../support/background_thread"
require_relative "../../support/forks"
require_relative "../../support/guard"
require_relative "../../values/config"

module GvlCoz
  module Integrations
    module Tuning
      # The tuner's thread. It has a Session while there is something to tune, and however that ends, the server gets
      # its own count back.
      class Tuner
        # Seconds.
        TICK = 1.0

        # Only the first call does anything. No lock, since a signal handler may write the setting.
        def self.start
          return unless @unstarted.pop

          Guard.say("the tuner rests while the mode is off: it needs measure or continuous") unless ModeState.on?
          new(Config.current).start
          Forks.in_child { Guard.attempt("starting the tuner") { new(Config.current).start } }
        end
        @unstarted = [true]

        def initialize(config)
          @config = config
          @units_before = App.units_served
          @session = App.tuned = nil
        end

        def start = BackgroundThread.killable("gvl_coz tuner") { run }

        def tick
          reason = reason_to_rest
          return close(reason) if reason

          close("the settings or the server changed") unless @session&.current?
          session = @session or return open
          close("the timers have no true figures") unless session.tick?
        end

        private

        def run
          loop do
            sleep TICK
            tick
          end
        rescue StandardError, ScriptError => e
          Guard.say("the tuner has stopped: #{e.message} (#{e.class})")
        ensure
          Guard.attempt("restoring the thread count") { close("the tuner has stopped") } if Thread.main.alive?
        end

        def reason_to_rest
          return "tune is off" if @config.tune == :off
          return "the mode is #{ModeState.current}" if %i[off experiment].include?(ModeState.current)

          "gvl_coz has stopped measuring" if Native.fault || Serving.faulted?
        end

        # A server's master serves nothing, and a worker's pool is there once it has served.
        def open
          return if App.units_served == @units_before

          @units_before = App.units_served
          @session = Session.new(@config).tap(&:announce)
        end

        def close(why)
          session = @session
          @session = nil
          session&.close(why)
        end
      end
    end
  end
end
