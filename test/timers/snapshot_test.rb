# frozen_string_literal: true

require "test_helper"

# Lane: alone
class SnapshotTest < GvlCozTest
  def test_reading_before_starting_says_so
    refute_predicate GvlCoz, :running?
    assert_match(/GvlCoz.start/, assert_raises(GvlCoz::Error) { GvlCoz.snapshot }.message)
    GvlCoz.measure { assert_raises(GvlCoz::Error) { GvlCoz.thread_stats } }
  end

  def test_counts_run_from_start_even_inside_a_measure
    GvlCoz.measure do
      sleep 0.1
      GvlCoz.start

      assert_operator GvlCoz.thread_stats.wall, :<, 0.09
      assert_equal 0, GvlCoz.snapshot.hold_histogram.count
    end
  end

  def test_threads_older_than_start_are_covered
    sleeper = background("older") { sleep }
    wait_until { sleeper.stop? }
    GvlCoz.start
    sleep 0.05
    stats = GvlCoz.snapshot.threads.find { |thread| thread.name == "older" }

    assert_operator stats.blocked, :>=, 0.05
    assert_equal [0, 0], [stats.held, stats.waited]
  end

  # In a process of its own, where no other thread can wake meanwhile.
  def test_a_wait_in_progress_is_included
    waiting, waited, afterwards = in_own_process(<<~RUBY)
      GvlCoz.start
      Thread.current.priority = 3
      waiters = Array.new(3) { Thread.new { nil } }
      spin_for(0.02)
      during = [GvlCoz.snapshot.waiting_threads, GvlCoz.thread_stats(waiters.first).waited]
      waiters.each(&:join)
      [*during, GvlCoz.snapshot.waiting_threads]
    RUBY

    assert_equal [3, 0], [waiting, afterwards]
    assert_operator waited, :>=, 0.02
  end

  def test_restarting_among_waiters_keeps_every_figure_sound
    workers(4) { compute(0.2).then { Thread.pass } }
    100.times do
      GvlCoz.start
      Thread.pass
      snapshot = GvlCoz.snapshot
      GvlCoz.stop

      assert_includes 1..Thread.list.size, snapshot.waiting_threads
      assert(snapshot.threads.all? { |thread| thread.to_h.values.grep(Numeric).none?(&:negative?) })
    end
  end

  def test_histograms_have_power_of_two_bounds_in_seconds
    GvlCoz.start
    background { 5.times { spin_for(0.017).then { sleep 0.001 } } }.join
    holds = GvlCoz.snapshot.to_h.fetch(:hold_histogram)

    assert_operator holds.fetch(1.0 / 32), :>=, 3
    assert(holds.keys.all? { |bound| (Math.log2(bound) % 1).zero? })
  end

  def test_finished_threads_keep_their_names_and_times_however_they_ended
    GvlCoz.start
    threads = %w[returned raised killed].map do |name|
      Thread.new do
        Thread.current.then { |own| own.name = name }
        Thread.current.report_on_exception = false
        sleep 0.1
        { "raised" => -> { raise "no" }, "killed" => -> { Thread.current.kill } }[name]&.call
      end
    end
    wait_until { threads.none?(&:alive?) }
    stats = Array.new(2) { GC.compact.then { threads.map { |thread| GvlCoz.thread_stats(thread) } } }.last

    assert_equal %w[returned raised killed], stats.map(&:name)
    assert(stats.all? { |each| each.blocked >= 0.05 && !each.alive? })
  end

  def test_a_thread_that_ended_before_start_is_unknown
    ended = Thread.new { nil }.join
    GvlCoz.start

    assert_raises(GvlCoz::Error) { GvlCoz.thread_stats(ended) }
    assert_raises(TypeError) { GvlCoz.thread_stats("worker") }
  end
end
