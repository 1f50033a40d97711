# frozen_string_literal: true

require_relative "config"
require_relative "servers/serving" if GvlCoz.supported?

# The modes, and what servers need.
module GvlCoz
  autoload :Middleware, "#{__dir__}/middleware"
  autoload :SidekiqMiddleware, "#{__dir__}/sidekiq_middleware"
  autoload :Prometheus, "#{__dir__}/prometheus"
  autoload :OpenTelemetry, "#{__dir__}/open_telemetry"

  class << self
    def config
      @config ||= Config.new
    end

    def configure
      yield config
    end

    # :off, :measure, :record or :experiment.
    def mode
      supported? ? Modes.current : :off
    end

    # Switches this process, and the ones that it forks from now on. Safe in a signal handler.
    def mode=(mode)
      mode = Config.mode(mode)
      return if mode == :off && !supported?

      Extension.require_main_ractor
      Modes.switch(Modes::Order.from(config, mode))
    end

    # The file that `record` or `experiment` is writing, or wrote last.
    def mode_output
      Modes.path if supported?
    end

    # Adds a block to call with the UnitTiming of each request and job that no experiment delayed.
    def on_unit(&block)
      raise ArgumentError, "GvlCoz.on_unit needs a block" unless block

      Servers::Outlets.add(block) if supported?
      block
    end

    private

    def boot(config)
      return Servers::Serving.boot(config) if supported?

      mode = config.boot_mode
      warn "gvl_coz: staying off, not in #{mode}: #{Extension::PROBLEM}" unless mode == :off
    end
  end
end
