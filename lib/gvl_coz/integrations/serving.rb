# frozen_string_literal: true

require_relative "callbacks"
require_relative "served_unit"
require_relative "../support/guard"

module GvlCoz
  # The integrations with Rack, Rails and job runners.
  module Integrations
    # What they share: the unit in hand. Code that runs for every unit avoids `class << self`, inside which YJIT calls
    # back into the VM for each constant.
    module Serving
      # Nil after a fault of ours, so that the work goes on unmeasured.
      def self.begin_unit(point, config)
        App.units_served += 1
        ServedUnit.begin(point, config, yield, ModeState.on?) unless @faulted
      rescue StandardError => e
        give_up(e)
      end

      def self.finish(unit)
        Callbacks.publish(unit) if unit.finish
      rescue StandardError => e
        give_up(e)
      end

      def self.faulted? = @faulted ? true : false

      def self.within(unit)
        outer = ServedUnit.current
        ServedUnit.current = unit
        yield
      ensure
        ServedUnit.current = outer
      end

      # Yields its ServedUnit, or nil where it is a part of another unit. `due` is in seconds since 1970.
      def self.job(label, due)
        unit = begin_unit(App::JOB, Config.current) { due && seconds_since(due) } unless ServedUnit.current
        return yield nil unless unit

        unit.label = label
        ServedUnit.current = unit
        yield unit
      ensure
        finish_job(unit) if unit
      end

      def self.finish_job(unit)
        ServedUnit.current = nil
        Callbacks.annotate(unit)
        finish(unit)
      end

      def self.seconds_since(time)
        seconds = Process.clock_gettime(Process::CLOCK_REALTIME) - time
        seconds.positive? ? seconds : 0.0
      end

      def self.give_up(error)
        @faulted = true
        Guard.warn_once(:fault, "stopped measuring requests and jobs: #{error.message} (#{error.class})")
        nil
      end
      private_class_method :finish_job, :seconds_since, :give_up
    end
  end
end
