# frozen_string_literal: true

require_relative "period"
require_relative "../stacks/scope"
require_relative "../values/allocations"
require_relative "../values/blame_table"
require_relative "../values/times"

module GvlCoz
  module Experiments
    # Adds up threads' times, blame and allocations over the periods without delays.
    # The others would measure our own doing.
    class ThreadLedger
      # A program may start threads without end, so only the longest-lived of those that finished keep a row.
      FINISHED_ROWS = 100

      # For the last summary, and for the earlier ones, which are written while the program runs and soon replaced.
      BLAME_ROWS = 1000
      BLAME_ROWS_MEANWHILE = 100

      attr_reader :allocations, :handover

      def initialize
        @live = []
        @finished = []
        @totals = Times.new
        @blame = BlameTable.empty
        @allocations = Allocations.new({}, gc: 0.0, gc_waited: 0.0)
        @histograms = { wait_histogram: Hash.new(0), hold_histogram: Hash.new(0) }
        @handover = 0.0
        open_period(first: true)
      end

      def pause(summary: false)
        open = @period or return
        @period = nil
        period = open.close(summary:) { |table| @blame = table + @blame }
        period.allocations&.then { |more| @allocations += more }
        @totals += period.totals
        @handover += [Native.handover - @handover_before, 0.0].max
        count_lengths(period)
        @live, finished = period.threads.partition(&:alive?)
        @finished = (@finished + finished).max_by(FINISHED_ROWS) { |thread| thread.wall.to_f }
      end

      def resume
        open_period(first: false) unless @period
      end

      def blame_record(final:)
        @blame.to_record(Scope.new(nil), limit: final ? BLAME_ROWS : BLAME_ROWS_MEANWHILE)
      end

      # Each is pairs of a bucket's upper bound and its count.
      def histograms = @histograms.transform_values(&:sort)

      # After a pause for a summary. Threads past the limits share one row.
      def rows
        threads = (@live + @finished).sort_by(&:id)
        rows = threads.reject { |thread| BackgroundThread.named?(thread.name) }.map do |thread|
          thread.to_h.except(:alive).merge(name: thread.name || ("main" if thread.main?))
        end
        rest = threads.reduce(@totals, :-)
        rows << { id: nil, name: "(other threads)" }.merge(rest.to_h) if rest.wall.to_f.positive?
        rows
      end

      private

      def open_period(first:)
        @period = Period.new(first:)
        @handover_before = Native.handover
      end

      def count_lengths(period)
        { wait_histogram: period.wait_histogram, hold_histogram: period.hold_histogram }.each do |key, histogram|
          @histograms.fetch(key).merge!(histogram.to_h) { |_bound, count, more| count + more }
        end
      end
    end
  end
end
