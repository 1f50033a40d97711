# frozen_string_literal: true

require_relative "../runtime/mode_state"
require_relative "../support/extension"
require_relative "../support/parts"

if GvlCoz.supported?
  require_relative "../collecting/holds"
  require_relative "../timers/origin"
  require_relative "../values/timing"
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

    # Starts timing every thread. If that has started already, it only adds what is newly asked for.
    def start(blame: false, allocations: false)
      Extension.require_main_ractor
      # Now, so that reading the blame never waits for a file.
      Parts.load("stacks/scope") if blame
      started = running?
      problem = Native.start
      raise Error, problem if problem

      start_ledger(blame, allocations, started) if blame || allocations
      started ? origin.widen(blame: blame, allocations: allocations) : restart(blame, allocations)
      nil
    end

    # Undoes `start` only: a `measure`, a mode, a profile or a recording keeps its own hold on the timers.
    def stop
      return unless running?

      @origin = nil
      Holds.release(:start) { Native.stop }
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

    # Allocations need it too, for the wait that GC caused.
    def start_ledger(blame, allocations, started)
      AllocationCounter.restart_in_children if allocations
      Holds.take(:start, marks: blame) { Native.start_blame }
    rescue Error
      Native.stop unless started
      raise
    end

    def restart(blame, allocations)
      @origin = Origin.new(blame: blame, allocations: allocations)
    end

    def origin
      Extension.require_main_ractor
      # Unset if the thread that called `start` is still inside it, or was killed there.
      return @origin ||= Origin.new if running?

      ModeState.origin or
        raise NotRunningError, "gvl_coz is not running: call GvlCoz.start first, or use GvlCoz.measure"
    end
  end
end
