# frozen_string_literal: true

require "test_helper"
require "support/replaying"

# Stored recordings of pools: those that tell their size, and those that do not.
class PoolsTest < GvlCozTest
  include Replaying

  # Each of two threads has one for 4 ms in 6, so two of them can serve half as many again.
  def test_a_pool_that_nobody_waited_for_still_limits_more_threads
    recording = stored(:roomy_pool)

    assert_in_delta 0.5, gain(recording, threads: 8), 0.15
    assert_match(/A ConnectionPool is taken to stay at 2\./, recording.sizing.advice)
  end

  def test_a_pool_that_is_sized_by_the_thread_count_grows_with_it
    recording = stored(:pool_sized_by_threads)

    assert_in_delta 3, gain(recording, threads: 8), 0.4
  end

  def test_threads_that_a_pool_starves_are_still_workers
    recording = stored(:starving_pool)

    assert_equal 10, recording.what_if.recorded.fetch(:threads)
    assert_in_delta 0, gain(recording, threads: 3), 0.1
    assert_in_delta 0.95, gain(recording, "region:inside"), 0.2
  end

  def test_a_pool_of_unknown_size_leaves_more_threads_inconclusive
    { roomy_queue: /Thread::Queue|programs\.rb/, hand_made_pool: /programs\.rb/ }.each do |name, place|
      recording = stored(name)

      assert_match(/size of a lock, pool or queue.*#{place}/, recording.what_if(threads: 8).reason)
      assert_nil recording.sizing.recommended
      assert_in_delta(-0.5, gain(recording, threads: 1), 0.1)
    end
  end

  def test_a_queue_that_another_thread_empties_is_no_pool
    assert_in_delta 1, gain(stored(:emptied_queues), threads: 4), 0.2
  end
end
