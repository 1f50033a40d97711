# frozen_string_literal: true

require_relative "snapshot"

module GvlCoz
  # A moment to count from. The C core's counts run from whatever first held the timers.
  class Origin
    def initialize
      @epoch = Native.epoch
      @snapshot = read(Native::FINISHED_THREADS_KEPT)
      @threads = @snapshot.threads.to_h { |thread| [thread.id, thread] }
    end

    # The time since then, with up to `finished` of the threads that ended last.
    def snapshot(finished:)
      forked? ? read(finished) : read(finished) - @snapshot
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

    def read(finished)
      rows, totals, waiting_threads, waits, holds = Native.read_process(finished) || unknown("the timers are off")
      Snapshot.new(series: [object_id, Native.epoch], threads: rows.map { |row| to_stats(row) }.sort_by(&:id),
                   totals: Times.new(totals), waiting_threads:,
                   wait_histogram: Histogram.new(waits), hold_histogram: Histogram.new(holds))
    end

    def to_stats(row)
      id, name, main, alive, counts = row
      ThreadStats.new(id, name, main, alive, counts)
    end

    def unknown(reason)
      fault = Native.fault
      raise NotRunningError, "gvl_coz has stopped measuring: #{fault}" if fault

      raise Error, reason
    end
  end
  private_constant :Origin
end
