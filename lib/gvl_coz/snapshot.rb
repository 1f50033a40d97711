# frozen_string_literal: true

require_relative "histogram"
require_relative "thread_stats"

module GvlCoz
  # The whole process's times at one moment. `later - earlier` is the interval between two.
  class Snapshot
    attr_reader :threads, :totals, :waiting_threads, :wait_histogram, :hold_histogram

    # `series` names the start that the counts run from. Snapshots of different series don't subtract.
    def initialize(series:, threads:, totals:, waiting_threads:, wait_histogram:, hold_histogram:)
      @series = series
      @threads = threads.freeze
      @totals = totals
      @waiting_threads = waiting_threads
      @wait_histogram = wait_histogram
      @hold_histogram = hold_histogram
      freeze
    end

    def -(other)
      check_earlier(other)
      Snapshot.new(series:, threads: threads_since(other), totals: totals - other.totals, waiting_threads:,
                   wait_histogram: wait_histogram - other.wait_histogram,
                   hold_histogram: hold_histogram - other.hold_histogram)
    end

    def to_h
      { threads: threads.map(&:to_h), totals: totals.to_h, waiting_threads:,
        wait_histogram: wait_histogram.to_h, hold_histogram: hold_histogram.to_h }
    end

    protected

    attr_reader :series

    private

    def check_earlier(other)
      raise TypeError, "can only subtract a snapshot, not #{other.class}" unless other.is_a?(Snapshot)
      raise ArgumentError, "these snapshots come from different starts or processes" unless series == other.series
      return if other.totals.wall.to_f <= totals.wall.to_f

      raise ArgumentError, "subtract the earlier snapshot from the later one"
    end

    def threads_since(earlier)
      before = earlier.threads.to_h { |thread| [thread.id, thread] }
      threads.filter_map do |thread|
        since = thread - before.fetch(thread.id) { Times.new }
        since if since.alive? || since.wall.to_f.positive?
      end
    end
  end
end
