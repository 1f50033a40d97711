# frozen_string_literal: true

require_relative "outlets"
require_relative "served_unit"
require_relative "../modes"

module GvlCoz
  # The integrations with Rack, Rails and job runners.
  module Servers
    # What they share: booting, and the unit in hand.
    module Serving
      REQUEST = "request"
      JOB = "job"
      CURRENT = :gvl_coz_unit

      class << self
        # Rails builds its middleware some way before it has booted.
        attr_accessor :boot_held

        def booted? = @booted ? true : false
        def current = Thread.current[CURRENT]

        def boot(config)
          mode = config.boot_mode
          return if booted? || boot_held

          @booted = true
          Outlets.guard("starting in #{mode}") { enter(config, mode) }
          Outlets.guard("listening for gvl_coz ctl") { listen(config) } if config.control
        end

        # Nil after a fault of ours, so that the work goes on unmeasured.
        def begin_unit(point, config)
          Native.serve
          ServedUnit.new(point, config, yield) unless @faulted
        rescue StandardError => e
          give_up(e)
        end

        def finish(unit)
          unit.finish
        rescue StandardError => e
          give_up(e)
        end

        def within(unit)
          outer = current
          Thread.current[CURRENT] = unit
          yield
        ensure
          Thread.current[CURRENT] = outer
        end

        # Yields its ServedUnit, or nil where it is a part of another unit. `due` is in seconds since 1970.
        def job(label, due)
          unit = begin_unit(JOB, GvlCoz.config) { due && seconds_since(due) } unless current
          return yield nil unless unit

          unit.label = label
          within(unit) { yield unit }
        ensure
          Outlets.annotate(unit&.timing)
          finish(unit) if unit
        end

        def seconds_since(time) = [Process.clock_gettime(Process::CLOCK_REALTIME) - time, 0.0].max

        private

        # Under `gvl_coz run` or `record`, the command decides what is written.
        def enter(config, mode)
          commanded = GvlCoz.const_defined?(:OrderFollower, false) && OrderFollower.app_booted
          Modes.switch(Modes::Order.from(config, commanded ? :measure : mode)) if commanded || mode != :off
        end

        def listen(config)
          require_relative "../control/listener"
          Control::Listener.start(config)
        end

        def give_up(error)
          @faulted = true
          Outlets.warn_once(:fault, "stopped measuring requests and jobs: #{error.message} (#{error.class})")
          nil
        end
      end
    end
  end
  private_constant :Servers
end
