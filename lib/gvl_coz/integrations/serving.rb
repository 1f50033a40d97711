# frozen_string_literal: true

require_relative "callbacks"
require_relative "served_unit"
require_relative "unit_timing"
require_relative "../support/guard"

module GvlCoz
  # The integrations with Rack, Rails and job runners.
  module Integrations
    # What they share: the unit in hand.
    module Serving
      class << self
        def current = ServedUnit.current

        # Nil after a fault of ours, so that the work goes on unmeasured.
        def begin_unit(point, config)
          App.units_served += 1
          return if @faulted

          unit = ServedUnit.begin(point, config, yield)
          unit.begin_timing(UnitTiming.new(unit)) if ModeState.on?
          unit
        rescue StandardError => e
          give_up(e)
        end

        def finish(unit)
          timing = unit.timing
          Callbacks.publish(timing, unit.config) if unit.finish && timing
        rescue StandardError => e
          give_up(e)
        end

        def within(unit)
          outer = current
          ServedUnit.current = unit
          yield
        ensure
          ServedUnit.current = outer
        end

        # Yields its ServedUnit, or nil where it is a part of another unit. `due` is in seconds since 1970.
        def job(label, due)
          unit = begin_unit(App::JOB, Config.current) { due && seconds_since(due) } unless current
          return yield nil unless unit

          unit.label = label
          within(unit) { yield unit }
        ensure
          Callbacks.annotate(unit&.timing)
          finish(unit) if unit
        end

        def seconds_since(time) = [Process.clock_gettime(Process::CLOCK_REALTIME) - time, 0.0].max

        private

        def give_up(error)
          @faulted = true
          Guard.warn_once(:fault, "stopped measuring requests and jobs: #{error.message} (#{error.class})")
          nil
        end
      end
    end
  end
end
