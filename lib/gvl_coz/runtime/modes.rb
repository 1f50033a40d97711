# frozen_string_literal: true

require_relative "collectors"
require_relative "order"
require_relative "../collecting/holds"
require_relative "../support/endings"
require_relative "../support/forks"
require_relative "../support/guard"
require_relative "../support/parts"
require_relative "../timers/origin"

module GvlCoz
  # Switches the process's mode, and carries it into forked children.
  module Modes
    @lock = Thread::Mutex.new

    class << self
      # Takes the keywords of an Order.
      def enter(mode, config, **details)
        order = Order.new(config, mode, **details)
        order.load_code
        Native.switch(nil, 0.0, false, 0.0) if ModeState.order && order.mode != :experiment # Delays end at once.
        apart { apply(order) }
      end

      private

      def apart(&work) = BackgroundThread.apart("gvl_coz switch") { @lock.synchronize(&work) }

      def apply(order)
        @resumes ||= Forks.in_child { resume } && Endings.if_called_off { resume }
        end_running(order.mode)
        return rest_in(order) unless order.timed?

        ModeState.running = order.start
        ModeState.last_order = order
      end

      # `gvl_coz run` and `record` leave an app in :measure, and its off switch must work there too.
      def end_running(mode)
        ends_all = ModeState.on? && !%i[measure continuous].include?(mode)
        %i[profile recording].each { |kind| Collectors.finish_automatic(kind) } if ends_all
        ModeState.running&.finish
        ModeState.running = nil
      end

      def rest_in(order)
        mode = order.mode
        return if mode == ModeState.resting

        @scheduler&.stop
        @scheduler = nil
        hold if ModeState.resting == :off
        release if mode == :off
        ModeState.resting = mode
        @scheduler = order.scheduler.tap(&:start) if mode == :continuous
      end

      def hold
        Parts.load("stacks/scope")
        Holds.take(:mode) { Native.hold_for_mode }
        Holds.follow_events(:mode, [])
        ModeState.origin = Origin.new(blame: true)
      end

      def release
        ModeState.origin = nil
        Holds.release(:mode) { Native.release_for_mode }
      end

      # In a child, the C core has started the counts from zero, and the threads are gone.
      def resume
        order = ModeState.last_order if ModeState.running
        ModeState.running = nil
        return unless order || ModeState.resting != :off

        apart do
          Holds.follow_events(:mode, ([] unless ModeState.resting == :off))
          ModeState.running = order&.start
        ensure
          @scheduler&.start
        end
      rescue StandardError => e
        Guard.say("process #{Process.pid} stays in #{ModeState.resting}: #{e.message}")
      end
    end
  end
  private_constant :Modes
end
