# frozen_string_literal: true

require_relative "../runtime/mode_state"
require_relative "../support/extension"
require_relative "../support/parts" if GvlCoz.supported?
require_relative "../values/config"

# The modes, and what servers need.
module GvlCoz
  class << self
    def config
      Config.current
    end

    def configure
      yield config
    end

    # :off, :measure, :continuous, :record or :experiment.
    def mode
      ModeState.current
    end

    # Switches this process, and the ones that it forks from now on. Safe in a signal handler.
    def mode=(mode)
      mode = Config.mode(mode)
      return if mode == :off && !supported?

      Extension.require_main_ractor
      BackgroundThread.hurry do
        Parts.load("runtime/modes")
        Modes.enter(mode, config)
      end
    end

    # Switches every process that polls the cache store in `orders`, on any host. It cannot start experiments.
    def order(mode, duration: nil)
      Extension.require_main_ractor
      Parts.load("runtime/remote_order")
      RemoteOrder.issue(config, mode, duration)
    end

    # The file that `record` or `experiment` is writing, or wrote last.
    def mode_output
      ModeState.path
    end

    # Adds a block to call with the UnitTiming of each request and job that no experiment delayed.
    def on_unit(&block)
      raise ArgumentError, "GvlCoz.on_unit needs a block" unless block
      return block unless supported?

      Parts.load("integrations/callbacks")
      Integrations::Callbacks.add(block)
      block
    end
  end
end
