# frozen_string_literal: true

require_relative "events"
require_relative "forks"
require_relative "modes/order"

module GvlCoz
  # The process's mode. It rests in :off or :measure; :record and :experiment lie on top of that for a
  # while. They end by themselves, in their own threads, so nothing here has to be awake for an expiry.
  module Modes
    @resting = :off
    @lock = Thread::Mutex.new

    class << self
      # What GvlCoz.snapshot counts from, while it rests in :measure.
      attr_reader :origin

      def current = order&.mode || @resting
      def on? = @resting != :off || !order.nil?
      def path = @order&.path

      # The recording's or experiment's, until that is over.
      def order = (@order if @running&.running?)

      def switch(order)
        Experiments::Experimenter.stop_delaying if self.order && order.mode != :experiment
        apart { apply(order) }
      end

      private

      # In a thread of its own, which no timeout can interrupt halfway, and which may take a lock
      # where a signal handler may not.
      def apart(&work)
        failure = nil #: StandardError?
        BackgroundThread.new do
          Thread.current.name = "gvl_coz switch"
          @lock.synchronize(&work)
        rescue StandardError => e
          failure = e
        end.await
        raise failure if failure
      end

      def apply(order)
        @follows_forks ||= Forks.in_child { resume }
        end_running(order.mode)
        return rest_in(order.mode) unless order.timed?

        @running = order.start
        @order = order
      end

      # `gvl_coz run` and `record` leave an app in :measure, and its off switch must work there too.
      def end_running(mode)
        [RunningProfile, RunningRecording].each(&:finish_automatic) if on? && mode != :measure
        @running&.finish
        @running = nil
      end

      def rest_in(mode)
        return if mode == @resting

        mode == :measure ? hold : release
        @resting = mode
      end

      def hold
        problem = Native.hold_for_mode
        raise Error, problem if problem

        Marks.hold(:mode)
        Events.hold(:mode, [])
        @origin = Origin.new(blame: true)
      end

      def release
        @origin = nil
        Events.release(:mode)
        Marks.release(:mode)
        Native.release_for_mode
      end

      # The C core has started the child's counts from zero, and its threads are gone.
      def resume
        order = @order if @running
        @running = nil
        return unless order || @resting == :measure

        apart do
          @resting == :measure ? Events.hold(:mode, []) : Events.release(:mode)
          @running = order&.start
        end
      rescue StandardError => e
        warn "gvl_coz: process #{Process.pid} stays in #{@resting}: #{e.message}"
      end
    end
  end
  private_constant :Modes
end
