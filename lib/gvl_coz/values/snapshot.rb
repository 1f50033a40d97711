# frozen_string_literal: true

require_relative "blame"
require_relative "blame_table"
require_relative "../support/parts"
require_relative "times"

module GvlCoz
  # The whole process's times at one moment. `later - earlier` is the interval between two.
  class Snapshot
    attr_reader :threads, :totals, :waiting_threads, :wait_histogram, :hold_histogram

    # Nil unless started with `allocations: true`.
    attr_reader :allocations

    # `series` names the start that the counts run from. Snapshots of different series don't subtract.
    def initialize(series:, threads:, totals:, waiting_threads:, wait_histogram:, hold_histogram:, blame: nil,
                   allocations: nil)
      @series = series
      @threads = threads.freeze
      @totals = totals
      @waiting_threads = waiting_threads
      @wait_histogram = wait_histogram
      @hold_histogram = hold_histogram
      @blame_table = blame
      @allocations = allocations
      @named = {}
      freeze
    end

    # BlameRows, longest wait first. Nil unless started with `blame: true`, as is `long_holds`.
    def blame = named_blame&.rows
    def long_holds = named_blame&.long_holds

    def -(other)
      check_earlier(other)
      Snapshot.new(series:, threads: threads_since(other), totals: totals - other.totals, waiting_threads:,
                   wait_histogram: wait_histogram - other.wait_histogram,
                   hold_histogram: hold_histogram - other.hold_histogram,
                   blame: blame_table&.-(other.blame_table || BlameTable.empty),
                   allocations: other.allocations&.then { |earlier| allocations&.-(earlier) } || allocations)
    end

    def to_h
      { threads: threads.map(&:to_h), totals: totals.to_h, waiting_threads:,
        wait_histogram: wait_histogram.to_h, hold_histogram: hold_histogram.to_h, blame: blame&.map(&:to_h),
        long_holds: long_holds&.map(&:to_h), allocations: allocations&.to_h }
    end

    protected

    attr_reader :series, :blame_table

    private

    def named_blame
      table = blame_table or return
      Parts.load("stacks/scope")
      @named[:blame] ||= Blame.new([table.to_record(Scope.new(nil))], our_waits: true)
    end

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
