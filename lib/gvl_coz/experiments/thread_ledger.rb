# frozen_string_literal: true

require_relative "../timers/origin"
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
        @threads = {}
        @totals = Times.new
        @blame = BlameTable.empty
        @allocations = Allocations.new({}, gc: 0.0, gc_waited: 0.0)
        @histograms = { wait_histogram: Hash.new(0), hold_histogram: Hash.new(0) }
        @origin = nil
        @handover = 0.0
        resume
      end

      def pause(stacks: false)
        origin = @origin or return
        @origin = nil
        period = origin.snapshot(finished: Native::FINISHED_THREADS_KEPT, stacks:) { |table| @blame = table + @blame }
        period.allocations&.then { |more| @allocations += more }
        @totals += period.totals
        @handover += [Native.handover - @handover_before, 0.0].max
        count_lengths(period)
        period.threads.each { |thread| add(thread) }
        forget_finished(period.threads.select(&:alive?).map(&:id))
      end

      def resume
        return if counting?

        @origin = Origin.new(blame: true, allocations: true)
        @handover_before = Native.handover
      end

      def counting?
        !@origin.nil?
      end

      def blame_record(final:)
        @blame.to_record(limit: final ? BLAME_ROWS : BLAME_ROWS_MEANWHILE)
      end

      # Each is pairs of a bucket's upper bound and its count.
      def histograms = @histograms.transform_values(&:sort)

      # As of the last pause. Threads past the limit share one row.
      def rows
        rows = @threads.values.reject { |thread| BackgroundThread.named?(thread.name) }.map do |thread|
          thread.to_h.except(:alive).merge(name: thread.name || ("main" if thread.main?))
        end
        rest = @threads.values.reduce(@totals, :-)
        rows << { id: nil, name: "(other threads)" }.merge(rest.to_h) if rest.wall.to_f.positive?
        rows
      end

      private

      def add(thread)
        @threads[thread.id] = thread + @threads.fetch(thread.id) { Times.new }
        BackgroundThread.give_way
      end

      def count_lengths(period)
        { wait_histogram: period.wait_histogram, hold_histogram: period.hold_histogram }.each do |key, histogram|
          @histograms.fetch(key).merge!(histogram.to_h) { |_bound, count, more| count + more }
        end
      end

      def forget_finished(live_ids)
        finished = @threads.except(*live_ids).values
        surplus = [finished.size - FINISHED_ROWS, 0].max
        finished.min_by(surplus) { |thread| thread.wall.to_f }.each { |thread| @threads.delete(thread.id) }
      end
    end
  end
end
