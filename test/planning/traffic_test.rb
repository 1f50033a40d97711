# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"
require "gvl_coz/planning/planner"
require "support/made_up_queue"

# More or less of the recorded traffic is as bursty as it was.
class PlannedTrafficTest < GvlCozTest
  def recording(*queues) = GvlCoz::Recording.load(write("queue.gvlrec", queues.join))
  def queue(arrivals, **more) = MadeUpQueue.new(arrivals:, mean: 0.002, exponential: false, **more)

  def traffic(*queues)
    tracks = GvlCoz.const_get(:RecordingFile)::Reader.of([write("queue.gvlrec", queues.join)]).workloads
    fleet = GvlCoz.const_get(:Replay)::Fleet.new(tracks, "request", traffic: nil, scope: nil)
    GvlCoz.const_get(:Planning)::Traffic.new(fleet, 0)
  end

  def gaps(times) = times.each_cons(2).map { |before, after| (after - before) / 1e9 }

  def spread(values)
    mean = values.sum.fdiv(values.size)
    Math.sqrt(values.sum { (_1 - mean)**2 } / values.size) / mean
  end

  def test_the_recorded_rate_gives_the_recorded_arrivals
    arrivals = MadeUpQueue.random(20, swing: 5)
    made = traffic(queue(arrivals))
    times = made.times(2000 / made.swings.period, 2000)
    came = arrivals

    assert_in_epsilon spread(gaps(came.map { _1 * 1e9 })), spread(gaps(times)), 0.03
    assert_in_epsilon came.last - came.first, gaps(times).sum, 0.03
  end

  def test_even_arrivals_stay_even_and_random_ones_random
    even, random = [Array.new(2000) { _1 / 20.0 }, MadeUpQueue.random(20)].map { traffic(queue(_1)) }

    assert_in_delta 0, spread(gaps(even.times(2000.0, 5000))), 0.01
    [2.0, 20.0, 2000.0].each { |rate| assert_in_delta 1, spread(gaps(random.times(rate, 5000))), 0.1 }
    refute_predicate random.swings, :any?
  end

  # Three times as many come in one second of every four, which is twice the mean.
  def test_a_swing_in_the_rate_lasts_as_long_with_more_traffic
    made = traffic(queue(MadeUpQueue.random(50, swing: 3)))
    counts = made.times(1000.0, made.round(1000.0).round).map { (_1 / 5e8).floor }.tally.values

    assert_in_delta 2, counts.max(counts.size / 4).sum / (counts.size / 4) / 500.0, 0.25
  end

  def test_a_short_recording_does_not_make_random_arrivals_regular
    counts = traffic(queue(MadeUpQueue.random(5, count: 80))).times(100.0, 40_000).map { (_1 / 2e9).floor }.tally

    assert_in_epsilon 1 / Math.sqrt(200), spread(counts.values), 0.35
  end

  def test_the_processes_of_a_host_show_its_arrivals_together
    halves = MadeUpQueue.random(20).partition.with_index { |_time, index| index.even? }
    made = traffic(*halves.map.with_index(1) { |arrivals, pid| queue(arrivals, pid:) })

    assert_in_delta 1, spread(gaps(made.times(200.0, 5000))), 0.1
  end

  def test_burstier_traffic_takes_more_hosts
    all = [Array.new(2000) { _1 / 20.0 }, MadeUpQueue.random(20), MadeUpQueue.random(20, swing: 5)]
    hosts = all.map do |arrivals|
      own = queue(arrivals, computes: true, server: "Pitchfork::Worker#run")
      recording(own).plan(rate: 4000, p95: 0.008, cores: 1).best.hosts
    end

    assert_equal [11, hosts.uniq.sort], [hosts.first, hosts]
  end

  def test_arrivals_that_were_not_seen_are_not_taken_for_even
    own = MadeUpQueue.new(arrivals: MadeUpQueue.random(50), stamped: false, computes: true, server: "Pitchfork::Worker#run")
    plan = recording(own).plan(rate: 500, p95: 0.1, cores: 1, traffic: :arrivals)

    assert_equal [9, ["arrivals_unknown"]], [plan.best.hosts, plan.warnings.map(&:code) - ["close_call"]]
  end
end
