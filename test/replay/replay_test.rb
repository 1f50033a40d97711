# frozen_string_literal: true

require "test_helper"
require "support/replaying"

# Stored recordings of real threads, and the truths that arithmetic gives. bench/ has the fine figures.
class ReplayTest < GvlCozTest
  include Replaying

  # Only `capacity` threads at a time can be in their 4 ms inside.
  def check_bottleneck(name, capacity)
    recording = stored(name)

    assert_in_delta 0.95, gain(recording, "region:inside"), 0.25
    assert_in_delta 0, gain(recording, "region:outside"), 0.1
    assert_in_delta 0, gain(recording, threads: 16), 0.1
    assert_in_delta (4 / 6.0 / capacity) - 1, gain(recording, threads: 1), 0.1
  end

  def test_a_mutex = check_bottleneck(:mutex, 1)
  def test_nested_locks_do_not_deadlock_the_replay = check_bottleneck(:nested_locks, 1)
  def test_a_mutex_locked_by_hand = check_bottleneck(:locked_by_hand, 1)
  def test_a_connection_pool = check_bottleneck(:connection_pool, 2)
  def test_a_queue_used_as_a_pool = check_bottleneck(:queue_as_pool, 2)

  def test_a_consumer_can_go_no_faster_than_its_producer
    recording = stored(:slow_consumer)

    assert_in_delta 0.33, gain(recording, "region:store"), 0.12
    assert_in_delta 0, gain(recording, "region:fetch"), 0.05
  end

  def test_a_starved_consumer_gains_only_from_its_producer
    recording = stored(:starved_consumer)

    assert_in_delta 1, gain(recording, "region:fetch"), 0.15
    assert_in_delta 0, gain(recording, "region:store"), 0.05
  end

  def test_a_unit_waits_for_the_threads_that_it_starts
    recording = stored(:fan_out)
    each = 1 / recording.what_if.throughput.baseline # Starting threads takes a varying part of it.

    assert_in_delta (each / (each - 0.004)) - 1, gain(recording, "region:slow"), 0.2
    assert_in_delta 0, gain(recording, "region:quick"), 0.05
  end

  def test_methods_need_no_marks
    recording = stored(:full_gvl)

    assert_in_delta 0.95, gain(recording, "method:Work#compute"), 0.25
    assert_in_delta 0, gain(recording, "method:Programs#nap"), 0.1
    assert_match(/compute|count/, recording.ranking.first.target)
  end

  def test_a_hog_is_tamed_by_a_shorter_timeslice_or_a_process_of_its_own
    recording = stored(:hog)
    latency = lambda do |**change|
      mean = recording.what_if(label: "show", **change).latency.mean
      mean.baseline * (1 + mean.change)
    end

    assert_in_delta 0.105, latency.call, 0.03
    assert_in_delta 0.015, latency.call(timeslice: 0.01), 0.008
    assert_in_delta 0.005, latency.call(isolate: "export"), 0.002
  end

  def test_workers_that_are_killed_during_the_recording_are_not_paced_by_their_killer
    assert_in_delta 0.8, gain(stored(:killed_workers), "region:inside"), 0.3
  end

  def test_timeout_around_each_unit_changes_nothing
    assert_in_delta 1, gain(stored(:timeouts), threads: 4), 0.15
  end
end
