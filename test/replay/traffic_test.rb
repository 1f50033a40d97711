# frozen_string_literal: true

require "test_helper"
require "support/replaying"

# Whether replay tells a closed loop from arrivals, with as few marks as programs really have.
class TrafficTest < GvlCozTest
  include Replaying

  def traffic(recording) = recording.points.to_h { |point| [point, recording.what_if(point:).traffic] }

  def test_arrivals_that_keep_the_workers_nearly_full_gain_no_throughput
    recording = stored(:nearly_full)

    assert_equal({ "steady" => :arrivals, "random" => :arrivals, "counted" => :arrivals }, traffic(recording))
    recording.points.each do |point|
      assert_operator recording.what_if(point:, speedup: { "region:db" => 0.5 }).throughput.change.to_f, :<, 0.1
    end
  end

  def test_thinking_or_fetching_between_units_is_still_a_closed_loop
    assert_equal({ "thinking" => :closed, "fetching" => :closed }, traffic(stored(:thinking_and_fetching)))
  end

  def test_a_thread_for_each_arrival
    prediction = stored(:thread_per_arrival).what_if(speedup: { "region:db" => 0.5 })

    assert_equal :arrivals, prediction.traffic
    assert_in_delta(-0.5, prediction.latency.mean.change, 0.1)
  end

  def test_a_feeder_thread_and_a_ticking_worker_are_arrivals_without_any_idle_mark
    recording = stored(:no_idle_marks)

    assert_equal(%i[arrivals arrivals], %w[fed ticking].map { |point| recording.what_if(point:).traffic })
  end

  def test_clients_who_wait_for_their_answers_are_a_closed_loop
    recording = stored(:two_clients)

    assert_equal([:closed, 2], recording.what_if.then { [_1.traffic, _1.clients] })
    assert_in_delta 0.95, gain(recording, "region:db"), 0.2
    assert_in_delta 0, gain(recording, threads: 8), 0.05
    assert_in_delta(-0.5, gain(recording, threads: 1), 0.05)
    assert_match(/load test's own 2 clients cap the answer/, recording.what_if(threads: 8).reason)
    assert_match(/clients cap the answer/, recording.sizing.advice)
    assert_nil recording.what_if(threads: 2).reason
  end
end
