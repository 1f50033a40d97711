# frozen_string_literal: true

require "test_helper"

# Lane: alone
class MeasureTest < GvlCozTest
  # Against the block's own readings of the clock, which a stalled machine stretches alike.
  def test_computing_is_held_and_sleeping_is_blocked
    timing = GvlCoz.measure { [now, spin_for(0.05).then { now }, sleep(0.1).then { now }] }
    began, spun, slept = timing.value

    assert_in_delta spun - began, timing.held, 0.02
    assert_in_delta slept - spun, timing.blocked, 0.02
    assert_in_delta 0, timing.waited, 0.01
    assert_in_delta slept - began, timing.wall, 0.01
    assert_equal [1, 0], [timing.releases, timing.preemptions]
  end

  def test_beside_a_spinning_thread_a_thread_that_wakes_waits_one_timeslice
    background { loop { spin_for(1) } }
    timing = GvlCoz.measure { now.then { |began| sleep(0.03).then { now - began } } }

    assert_includes 0.07..0.3, timing.waited
    assert_includes 0.01..0.1, timing.blocked
    assert_in_delta timing.value, timing.wall, 0.01
  end

  def test_two_spinning_threads_preempt_each_other
    background { loop { spin_for(1) } }
    timing = GvlCoz.measure { spin_for(0.7) }

    assert_includes 2..6, timing.preemptions
    assert_equal timing.preemptions, timing.releases
    assert_includes 0.3..0.7, timing.waited / timing.wall
    assert_in_delta 0, timing.blocked, 0.001
  end

  def test_short_system_calls_beside_others_are_not_preemptions
    File.open("/dev/zero") do |zero|
      workers(2) { zero.pread(1, 0) }
      timing = GvlCoz.measure { 2000.times { zero.pread(1, 0) } }
      stop_threads

      assert_operator timing.releases, :>=, 2000
      assert_operator timing.preemptions, :<, 5
    end
  end

  def test_a_busy_thread_beside_idle_helpers_hardly_waits
    4.times { background { Thread::Queue.new.pop } }
    background { sleep }
    wait_until { @threads.all?(&:stop?) }
    timing = GvlCoz.measure { spin_for(0.3) }

    assert_operator timing.waited, :<, timing.wall * 0.01
  end

  def test_gc_is_a_part_of_held
    timing = GvlCoz.measure { 3.times { GC.start } }

    assert_includes (timing.held * 0.7)..timing.held, timing.gc
  end

  def test_it_nests_and_outlives_stop
    inner = nil
    GvlCoz.start
    outer = GvlCoz.measure do
      inner = GvlCoz.measure { sleep 0.02 }
      GvlCoz.stop
      sleep 0.1
    end

    assert_equal [1, 2], [inner.releases, outer.releases]
    assert_operator outer.blocked, :>, inner.blocked + 0.05
  end

  def test_a_killed_thread_lets_go_of_the_timers
    thread = background { GvlCoz.measure { sleep } }
    wait_until { thread.stop? }
    thread.kill.join

    refute_predicate NATIVE, :hook_installed?
  end

  def test_it_needs_a_block
    assert_raises(ArgumentError) { GvlCoz.measure }
  end
end
