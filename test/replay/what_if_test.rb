# frozen_string_literal: true

require "test_helper"
require "support/made_up_service"

# Made-up recordings of one thread, whose answers arithmetic gives: 2 ms of render and 8 ms of db in each unit.
class WhatIfTest < GvlCozTest
  def recording(**) = GvlCoz::Recording.load(write("made-up.gvlrec", MadeUpService.new(**).to_s))
  def assert_change(expected, estimate, delta = 0.02) = assert_in_delta(expected, estimate.change, delta)

  def test_targets_alone_and_together
    closed = recording
    db = closed.what_if(speedup: { "region:db" => 0.5 })
    both = closed.what_if(speedup: { "region:db" => 0.5, "region:render" => 0.5 })

    assert_change 2 / 3.0, db.throughput
    assert_change(-0.4, db.latency.p95)
    assert_equal [:replay, :helps, :closed, :inconclusive, 100],
                 [db.engine, db.verdict, db.traffic, db.queueing, db.throughput.baseline.round]
    assert_change 1.0, both.throughput
  end

  def test_with_the_gvl_full_only_more_processes_help
    closed = recording

    assert_change 4, closed.what_if(threads: 20).throughput, 0.1
    assert_change 4, closed.what_if(threads: 20, speedup: { "region:db" => 0.5 }).throughput, 0.1
    assert_change 9, closed.what_if(threads: 20, processes: 2).throughput, 0.2
    assert_change 4, closed.what_if(threads: 20, processes: 2, cores: 1).throughput, 0.1
  end

  def test_the_ranking_and_the_advice
    closed = recording
    shares = closed.ranking.map { |rank| [rank.target, rank.share.round(2)] }

    assert_equal [["region:db", 0.8], ["region:render", 0.2]], shares
    assert_equal 5, closed.sizing.recommended
    assert_match(/\A5 threads: \d+% of the most throughput.* 5 database connections \(now 1\)/, closed.sizing.to_s)
  end

  def test_arrivals_keep_their_pace
    paced = recording(period: 0.02)
    faster = paced.what_if(speedup: { "region:db" => 0.5 })

    assert_equal [:arrivals, 0.0, :arrival_limited],
                 [faster.traffic, faster.throughput.change, faster.throughput.verdict]
    assert_equal %i[helps p95], [faster.verdict, paced.ranking.first.by]
    assert_in_delta 100, faster.capacity.baseline, 2
    assert_change 2 / 3.0, faster.capacity
    assert_equal :closed, paced.what_if(traffic: :closed).traffic
  end

  def test_the_advice_for_arrivals_leaves_room_for_more
    assert_equal([1, 2], [0.02, 0.011].map { |period| recording(period:).sizing.recommended })
  end

  def test_more_load_queues_and_then_saturates
    paced = recording(period: 0.02, burst: 2)
    more, too_much = [1.5, 3].map { |load| paced.what_if(load:) }

    assert_change 0.5, more.throughput
    assert_change 0, more.latency.mean
    assert_change 1.0, too_much.throughput, 0.05
    assert_equal [nil, :inconclusive], [too_much.latency.p95.change, too_much.latency.p95.verdict]
    assert_match(/saturates at (99\.\d|100|101) a second/, too_much.reason)
  end

  def test_queueing_for_a_worker_counts_where_arrival_times_are_known
    second_waits = recording(period: 0.02, burst: 2).what_if(threads: 2)

    assert_in_delta 0.015, second_waits.latency.mean.baseline, 0.0005
    assert_change (11 / 15.0) - 1, second_waits.latency.mean
  end

  def test_with_only_pick_up_times_and_busy_workers_queueing_is_inconclusive
    prediction = recording(period: 0.02, burst: 2, stamped: false).what_if(threads: 2, traffic: :arrivals)

    assert_equal [:inconclusive, nil], [prediction.queueing, prediction.latency.mean.change]
    assert_match(/all busy.*arrived_at/, prediction.reason)
    assert_match(/no rate of arrivals/, recording.what_if(load: 2).reason)
  end

  def test_too_few_arrivals_for_p95_are_named_and_ranked_by_capacity
    few = recording(period: 0.02, units: 60)

    assert_match(/p95 takes 100 units/, few.what_if(threads: 2).reason)
    assert_equal([["region:db", nil]], few.ranking.first(1).map { |rank| [rank.target, rank.gain] })
  end

  # Each unit writes, runs 0.1 ms, and has its answer 8 ms after the write, however long it waited for the GVL between.
  def test_a_service_works_on_while_its_client_waits_for_the_gvl
    made_up = MadeUpRecording.new.names("points", "job").chain(["IO#write"], ["IO#read"])
    100.times do |number|
      at = number * 10_000_000
      made_up.event(at, 1, :unit_begin, number + 1, 1).event(at += 2_000_000, 1, :released, 1)
      made_up.event(at, 1, :wants).event(at + 300_000, 1, :acquired).event(at + 400_000, 1, :released, 2)
      made_up.event(at += 8_000_000, 1, :wants).event(at, 1, :acquired).event(at, 1, :unit_end, number + 1, 1)
    end
    recording = GvlCoz::Recording.load(write("made-up.gvlrec", made_up.to_s))

    assert_change (10 / 6.0) - 1, recording.what_if(speedup: { "method:IO#read" => 0.5 }).throughput, 0.005
  end

  def test_a_lock_that_one_thread_never_contended_leaves_more_threads_inconclusive
    locked = recording(locked: true)
    more = locked.what_if(threads: 4)

    assert_equal [:inconclusive, nil], [more.verdict, more.throughput.change]
    assert_match(/Thread::Mutex#synchronize at app.rb:1.*load test/, more.reason)
    assert_change 2 / 3.0, locked.what_if(speedup: { "wait:app.rb:1" => 0.5 }).throughput
  end

  def test_a_recording_that_the_model_cannot_reproduce_predicts_nothing
    prediction = recording(stolen: 0.004).what_if(speedup: { "region:db" => 0.5 })

    assert_equal :inconclusive, prediction.verdict
    assert_match(/nothing changed, throughput misses.*gvl_coz run --target 'region:db' --speedup 50/, prediction.reason)
    assert_match(/Too few units/, recording(units: 10).what_if(threads: 2).reason)
  end

  def test_processes_side_by_side_add_up
    both = GvlCoz::Recording.load(write("two.gvlrec", [1, 2].map { |pid| MadeUpService.new(pid:).to_s }.join))

    assert_in_delta 200, both.what_if.throughput.baseline, 1
    assert_change 1.0, both.what_if(threads: 2).throughput, 0.05
    assert_change 0.5, both.what_if(processes: 3).throughput
  end

  def test_bad_questions_name_the_cause
    closed = recording
    { { speedup: { "region:bd" => 0.5 } } => /never enters region:bd.*region:db/, { threads: 0 } => /from 1 to 1024/,
      { speedup: { "region:db" => 50 } } => /fraction/, { timeslice: 100 } => /in seconds/, { isolate: "x" } => /label/,
      { point: :other } => /no point/, { traffic: :open } => /:arrivals/ }.each do |question, cause|
      assert_match cause, assert_raises(ArgumentError) { closed.what_if(**question) }.message
    end
  end
end
