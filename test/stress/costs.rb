# frozen_string_literal: true

module Stress
  # The acts that check what the gem costs beside many threads. Each runs in a child.
  module Costs
    IDLE_THREADS = 2000

    def crowd(number)
      in_quiet_child(number) do
        GC.disable # It would mark every thread's stack.
        @gem.enter(:experiment)
        alone = cpu_for_jobs
        idle = Array.new(IDLE_THREADS) { Thread.new { sleep } }
        Thread.pass until idle.all?(&:stop?)
        cpu_for_jobs < 5 * alone
      end
    end

    # Unless it is hurried, each of a switch's several waits for the GVL takes 0.4 s.
    def switch_beside_hogs(number)
      in_quiet_child(number) do
        hogs = Array.new(4) { Thread.new { loop { compute(number) } } }
        seconds = %i[record off experiment].map { |mode| timed(Process::CLOCK_MONOTONIC) { @gem.enter(mode) } }
        hogs.each(&:kill)
        seconds.min < 0.4
      end
    end

    private

    # All of each job is in the target, so none of this time goes on a delay.
    def cpu_for_jobs
      zero = File.new("/dev/zero")
      Array.new(9) do
        @gem.delay("part")
        timed(Process::CLOCK_THREAD_CPUTIME_ID) { @gem.region { 300.times { @gem.unit { zero.pread(1, 0) } } } }
      end.sort[4]
    end

    def timed(clock)
      began = Process.clock_gettime(clock)
      yield
      Process.clock_gettime(clock) - began
    end
  end
end
