# frozen_string_literal: true

require "connection_pool"
require "test_helper"
require "support/replaying"

# Real threads, with wide margins around truths that arithmetic gives. bench/ has the fine figures.
class ReplayTest < GvlCozTest
  include Replaying

  # Four threads, of which `capacity` at a time are in their 4 ms inside.
  def check_bottleneck(capacity, &guard)
    workers(4 * capacity) { GvlCoz.latency(:job) { guard.call(-> { part(:inside, 4) }).then { part(:outside, 2) } } }
    recording = record

    assert_in_delta 0.95, gain(recording, "region:inside"), 0.25
    assert_in_delta 0, gain(recording, "region:outside"), 0.1
    assert_in_delta 0, gain(recording, threads: 16), 0.1
    assert_in_delta (4 / 6.0 / capacity) - 1, gain(recording, threads: 1), 0.1
  end

  def test_a_mutex
    mutex = Mutex.new
    check_bottleneck(1) { |inside| mutex.synchronize(&inside) }
  end

  def test_nested_locks_do_not_deadlock_the_replay
    outer, inner = Array.new(2) { Mutex.new }
    check_bottleneck(1) { |inside| outer.synchronize { inner.synchronize(&inside) } }
  end

  def test_a_mutex_locked_by_hand
    mutex = Mutex.new
    check_bottleneck(1) { |inside| mutex.lock.then { inside.call }.then { mutex.unlock } }
  end

  def test_a_connection_pool
    pool = ConnectionPool.new(size: 2, timeout: 30) { Object.new }
    check_bottleneck(2) { |inside| pool.with { inside.call } }
  end

  def test_a_queue_used_as_a_pool
    pool = Thread::Queue.new(%i[one two])
    check_bottleneck(2) { |inside| pool << pool.pop.tap { inside.call } }
  end

  def test_a_consumer_can_go_no_faster_than_its_producer
    queue = Thread::SizedQueue.new(4)
    workers(1) { queue << part(:fetch, 3) }
    workers(1) { queue.pop && GvlCoz.latency(:job) { part(:store, 4) } }
    recording = record

    assert_in_delta 0.33, gain(recording, "region:store"), 0.12
    assert_in_delta 0, gain(recording, "region:fetch"), 0.05
  end

  def test_a_starved_consumer_gains_only_from_its_producer
    queue = Thread::Queue.new
    workers(1) { queue << part(:fetch, 4) }
    workers(1) { queue.pop && part(:store, 1) && GvlCoz.progress(:job) }
    recording = record

    assert_in_delta 1, gain(recording, "region:fetch"), 0.15
    assert_in_delta 0, gain(recording, "region:store"), 0.05
  end

  def test_a_unit_waits_for_the_threads_that_it_starts
    workers(1) { GvlCoz.latency(:job) { [Thread.new { part(:slow, 8) }, Thread.new { part(:quick, 2) }].each(&:join) } }
    recording = record
    each = 1 / recording.what_if.throughput.baseline # Starting threads takes a varying part of it.

    assert_in_delta (each / (each - 0.004)) - 1, gain(recording, "region:slow"), 0.2
    assert_in_delta 0, gain(recording, "region:quick"), 0.05
  end

  def test_methods_need_no_marks
    workers(8) { nap(2) && compute(2) && GvlCoz.progress(:job) }
    recording = record

    assert_in_delta 0.95, gain(recording, "method:Work#compute"), 0.25
    assert_in_delta 0, gain(recording, "method:Replaying#nap"), 0.1
    assert_match(/compute|count/, recording.ranking.first.target)
  end

  def test_a_hog_is_tamed_by_a_shorter_timeslice_or_a_process_of_its_own
    workers(1) { GvlCoz.latency(:job, label: "export") { compute(400) } }
    workers(8) { GvlCoz.latency(:job, label: "show") { nap(5) } }
    recording = record(1.5)
    latency = lambda do |**change|
      mean = recording.what_if(label: "show", **change).latency.mean
      mean.baseline * (1 + mean.change)
    end

    assert_in_delta 0.105, latency.call, 0.03
    assert_in_delta 0.015, latency.call(timeslice: 0.01), 0.008
    assert_in_delta 0.005, latency.call(isolate: "export"), 0.002
  end

  def test_workers_that_are_killed_during_the_recording_are_not_paced_by_their_killer
    mutex = Mutex.new
    recording = GvlCoz.record do
      workers(6) { GvlCoz.latency(:job) { part(:outside, 8).then { mutex.synchronize { part(:inside, 4) } } } }
      sleep 1
      stop_threads
    end

    assert_in_delta 0.8, gain(recording, "region:inside"), 0.3
  end

  def test_timeout_around_each_unit_changes_nothing
    workers(2) { GvlCoz.latency(:job) { Timeout.timeout(0.05) { part(:db, 4) } } }

    assert_in_delta 1, gain(record, threads: 4), 0.15
  end
end
