# frozen_string_literal: true

require_relative "../support/app"
require_relative "../support/extension"
require_relative "../support/parts" if GvlCoz.supported?

module GvlCoz
  module Integrations
    # Enters the configured mode once a server has loaded its app.
    module Boot
      class << self
        # Rails builds its middleware some way before it has booted.
        attr_accessor :held

        def call(config)
          mode = config.boot_mode
          return stay_off(mode) unless GvlCoz.supported?

          load_code
          return if App.booted || held

          take_tuning(config)
          App.booted = true
          Config.current.release = config.release unless config.release == Config.current.release
          Guard.attempt("starting in #{mode}") { enter(config, mode) }
          Guard.attempt("listening for gvl_coz ctl") { listen(config) } if config.control
          Guard.attempt("polling for orders") { poll(config) } if config.orders
          (App.on_tune = method(:tune)).call
        end

        private

        def stay_off(mode)
          warn "gvl_coz: staying off, not in #{mode}: #{Extension::PROBLEM}" unless mode == :off
        end

        # Now, while no request waits for it, and before any fork.
        def load_code
          Parts.load("support/guard")
          Parts.load("runtime/modes")
          Parts.load("runtime/launched")
          Parts.load("runtime/continuous/scheduler")
          %i[profile recording].each { |kind| Collectors.load(kind) }
        end

        # Under `gvl_coz run` or `record`, the command decides what is written.
        def enter(config, mode)
          chosen = Launched.app_booted ? :measure : mode #: mode
          Modes.enter(chosen, config) unless chosen == :off
        end

        # The tuner follows GvlCoz.config, so that it can be switched while the server runs. GVL_COZ_TUNE wins at boot.
        def take_tuning(config)
          Parts.load("values/tuner_checks")
          asked = ENV.fetch("GVL_COZ_TUNE", "")
          Config.current.tune = asked.empty? ? config.tune : TunerChecks.tune(asked, "GVL_COZ_TUNE")
          Config.current.tune_threads = config.tune_threads
        end

        def tune
          return if Config.current.tune == :off

          Guard.attempt("starting the tuner") do
            Parts.load("integrations/tuning/tuner")
            Tuning::Tuner.start
          end
        end

        def listen(config)
          Parts.load("runtime/control_listener")
          ControlListener.start(config)
        end

        def poll(config)
          Parts.load("runtime/order_poller")
          OrderPoller.start(config)
        end
      end
    end
  end
end
