# frozen_string_literal: true

require "test_helper"

class MemoryTest < GvlCozTest
  # The heap grows in a step now and then. A leak would show in every batch.
  def test_a_block_that_raises_leaks_nothing
    growths, times = in_own_process(<<~RUBY).transpose
      Array.new(5) do
        before = resident_megabytes
        began = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
        20_000.times { GvlCoz.measure { raise "no" } rescue nil }
        raise "still installed" if GvlCoz.const_get(:Native).hook_installed?
        [resident_megabytes - before, Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) - began]
      end
    RUBY

    assert_operator growths.drop(1).min(2).sum, :<, 0.6
    assert_operator times.last(2).min / times.first, :<, 3
  end

  def test_short_threads_stay_separate_in_bounded_memory
    growth, releases, listed, crossed = in_own_process(<<~RUBY, limit: 120)
      GvlCoz.start
      churn = ->(count) { (count / 20).times { Array.new(20) { Thread.new { nil } }.each(&:join) } }
      churn.call(20_000)
      before = resident_megabytes
      churn.call(80_000)
      8.times { |naps| Thread.new { Thread.current.name = naps.to_s; naps.times { sleep 0.001 } }.join }
      snapshot = GvlCoz.snapshot
      [resident_megabytes - before, snapshot.totals.releases, snapshot.threads.size,
       snapshot.threads.select(&:name).count { _1.releases != _1.name.to_i + 1 }]
    RUBY

    assert_operator growth, :<, 15
    assert_operator releases, :>=, 100_000
    assert_equal [65, 0], [listed, crossed]
  end
end
