# frozen_string_literal: true

require_relative "allocation_counter"
require_relative "../values/allocations"
require_relative "../values/blame_table"
require_relative "../values/histogram"
require_relative "../values/snapshot"
require_relative "../values/thread_stats"
require_relative "../values/times"

module GvlCoz
  # A moment to count from. The C core's counts run from whatever first held the timers.
  class Origin
    # Both `blame` and `allocations` need the C core's blame to be on.
    def initialize(blame: false, allocations: false)
      @epoch = Native.epoch
      @blame = blame
      @earlier, @table, @allocations = read(Native::FINISHED_THREADS_KEPT, blame || allocations, allocations)
      @threads = @earlier.threads.to_h { |thread| [thread.id, thread] }
    end

    # Counts these as well, from now on.
    def widen(blame:, allocations:)
      return unless (blame && !@blame) || (allocations && !@allocations)

      _, table, counted = read(0, true, allocations)
      @table = table unless @blame
      @blame ||= blame
      @allocations = counted if @allocations.nil?
    end

    # The time since then, with up to `finished` of the threads that ended last. Yields its BlameTable,
    # whose long holds have their `stacks` if those are asked for.
    def snapshot(finished:, stacks: true)
      times, table, allocations = read(finished, @blame || !@allocations.nil?, !@allocations.nil?, stacks:)
      unless forked?
        times -= @earlier
        table = table&.-(@table || BlameTable.empty)
        allocations = @allocations&.then { |earlier| allocations&.-(earlier) }
      end
      yield table if table && block_given?
      extend_times(times, (table if @blame), allocations)
    end

    def thread_stats(thread)
      row = Native.read_thread(thread) or unknown(<<~REASON.chomp.tr("\n", " "))
        that thread is not covered: it belongs to another Ractor, or ended before GvlCoz.start,
        or is not among the last #{Native::FINISHED_THREADS_KEPT} to end
      REASON
      stats = to_stats(row)
      stats - @threads.fetch(stats.id) { Times.new }
    end

    private

    # A forked child's counts begin again from zero.
    def forked?
      Native.epoch != @epoch
    end

    def extend_times(times, blame, allocations)
      Snapshot.new(series: [object_id, Native.epoch], threads: times.threads, totals: times.totals,
                   waiting_threads: times.waiting_threads, wait_histogram: times.wait_histogram,
                   hold_histogram: times.hold_histogram, blame:, allocations:)
    end

    def read(finished, with_blame, with_allocations, stacks: false)
      counts = AllocationCounter.counts if with_allocations
      rows, totals, waiting_threads, waits, holds, ledger =
        read_process(finished, with_blame, stacks) || unknown("the timers are off")
      times = Snapshot.new(series: [], threads: rows.map { |row| to_stats(row) }.sort_by(&:id), waiting_threads:,
                           totals: Times.new(totals), wait_histogram: Histogram.new(waits),
                           hold_histogram: Histogram.new(holds))
      parties, cells, long_holds, regions, epoch = ledger
      table = parties && BlameTable.new(parties, cells, long_holds, regions, epoch)
      [times, table, counts && Allocations.new(counts, gc: times.totals.gc.to_f, gc_waited: table&.gc_waited.to_f)]
    end

    def read_process(finished, with_blame, stacks) = Native.read_process(finished, with_blame, stacks)

    def to_stats(row)
      BackgroundThread.give_way
      id, name, main, alive, counts = row
      ThreadStats.new(id, name && Text.valid(name), main, alive, counts)
    end

    def unknown(reason)
      fault = Native.fault
      raise NotRunningError, "gvl_coz has stopped measuring: #{fault}" if fault

      raise Error, reason
    end
  end
  private_constant :Origin
end
