# frozen_string_literal: true

require_relative "thread_ledger"
require_relative "../collecting/obstacles"

module GvlCoz
  module Experiments
    # Writes the running summary: threads' times, visits and regions. Each replaces the one before,
    # and they come ever more rarely.
    class SummaryWriter
      # Seconds. The first comes soon, so that a process killed early leaves something.
      FIRST_SUMMARY = 0.25

      # Each comes when the run is this many times as long, so their number grows only with its logarithm.
      GROWTH = 1.1

      # Summaries take one part in so many of the time, unless that would leave half of the run with none.
      THRIFT = 2000

      def initialize(log)
        @log = log
        restart
      end

      def restart
        @ledger = ThreadLedger.new
        @began = Clock.now
        @due = FIRST_SUMMARY
      end

      # The counts stay paused from one delayed experiment to the next.
      def delaying
        @ledger.pause
        yield
      end

      def undelayed
        @ledger.resume
        yield
      end

      def summarize_if_due
        throw :stopped if @log.full?
        summarize(final: false) if Clock.now - @began >= @due
      end

      def summarize(final:)
        used = cpu_time
        write_summary(final)
        duration = Clock.now - @began
        by_growth = (duration * GROWTH) + FIRST_SUMMARY
        by_cost = duration + ((cpu_time - used) * THRIFT).clamp(0.0, duration)
        @due = [by_growth, by_cost].max
      end

      private

      def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

      def write_summary(final)
        @ledger.resume
        @ledger.pause(summary: true)
        @ledger.resume
        duration = Clock.now - @began
        Obstacles.too_many_names.each { |message| @log.warning("too_many_names", message) }
        @log.write("summary", final:, duration:, visits: Native.visits, regions: Native.regions,
                              threads: @ledger.rows, blame: @ledger.blame_record(final:),
                              handover: @ledger.handover, allocations: @ledger.allocations.to_h, **@ledger.histograms)
      end
    end
  end
end
