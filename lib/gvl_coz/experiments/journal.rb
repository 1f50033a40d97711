# frozen_string_literal: true

require_relative "obstacles"
require_relative "thread_ledger"

module GvlCoz
  module Experiments
    # Writes the running summary: threads' times, visits and regions. Each replaces the one before,
    # and they come ever more rarely, so a killed process loses a tenth of its run at most.
    class Journal
      FIRST_SUMMARY = 0.25
      GROWTH = 1.1

      def initialize(log)
        @log = log
        restart
      end

      def restart
        @ledger = ThreadLedger.new
        @began = Clock.now
        @due = FIRST_SUMMARY
      end

      def delaying
        @ledger.pause
        yield
      ensure
        @ledger.resume
      end

      def summarize_if_due
        throw :stopped if @log.full?
        summarize(final: false) if Clock.now - @began >= @due
      end

      def summarize(final:)
        @ledger.pause
        @ledger.resume
        duration = Clock.now - @began
        @due = (duration * GROWTH) + FIRST_SUMMARY
        Obstacles.too_many_names.each { |message| @log.warning("too_many_names", message) }
        @log.write("summary", final:, duration:, visits: Native.visits, regions: Native.regions,
                              threads: @ledger.rows, blame: @ledger.blame_record,
                              allocations: @ledger.allocations.to_h, **@ledger.histograms)
      end
    end
  end
end
