# frozen_string_literal: true

if GvlCoz.supported?
  require_relative "origin"
  require_relative "timing"
end

# The timers.
module GvlCoz
  FINISHED_THREADS_LISTED = 64
  private_constant :FINISHED_THREADS_LISTED

  class << self
    # Times the block on the calling thread. Needs no start.
    def measure(&block)
      Extension.require_support
      raise ArgumentError, "GvlCoz.measure needs a block" unless block

      value, before, after = Native.measure(&block)
      Timing.new(value, before && after ? after.zip(before).map { |to, from| to - from.to_i } : [])
    end

    # Starts timing every thread. Does nothing if already started.
    def start(blame: false, allocations: false)
      Extension.require_main_ractor
      raise UnsupportedError, "gvl_coz #{VERSION} records neither blame nor allocations" if blame || allocations
      return if running?

      problem = Native.start
      raise Error, problem if problem

      @origin = Origin.new
      nil
    end

    # Undoes `start` only: a `measure` or a profile keeps its own hold on the timers.
    def stop
      return unless running?

      @origin = nil
      Native.stop
    end

    def running?
      Native.started?
    end

    # The thread's times since `start`, with whatever it is doing now included.
    def thread_stats(thread = Thread.current)
      raise TypeError, "expected a Thread, not #{thread.class}" unless thread.is_a?(Thread)

      origin.thread_stats(thread)
    end

    # Every thread's times since `start`.
    def snapshot
      origin.snapshot(finished: FINISHED_THREADS_LISTED)
    end

    private

    def origin
      Extension.require_main_ractor
      raise NotRunningError, "gvl_coz is not running: call GvlCoz.start first, or use GvlCoz.measure" unless running?

      # Unset if the thread that called `start` is still inside it, or was killed there.
      @origin ||= Origin.new
    end
  end
end
