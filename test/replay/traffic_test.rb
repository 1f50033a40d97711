# frozen_string_literal: true

require "test_helper"
require "support/replaying"

# Whether replay tells a closed loop from arrivals, with as few marks as programs really have.
class TrafficTest < GvlCozTest
  include Replaying

  def traffic(recording) = recording.points.to_h { |point| [point, recording.what_if(point:).traffic] }

  def fed(count, pause, &work)
    queue = Thread::Queue.new
    workers(1) { queue << sleep(pause.call) }
    workers(count) { queue.pop && work.call }
  end

  def test_arrivals_that_keep_the_workers_nearly_full_gain_no_throughput
    fed(6, -> { 0.004 }) { GvlCoz.latency(:steady) { GvlCoz.region(:db) { sleep 0.02 } } }
    fed(2, -> { -0.004 * Math.log(1 - rand) }) { GvlCoz.latency(:random) { part(:db, 6) } }
    fed(1, -> { 0.008 }) { part(:db, 5) && GvlCoz.progress(:counted) }
    recording = record(1.5)

    assert_equal({ "steady" => :arrivals, "random" => :arrivals, "counted" => :arrivals }, traffic(recording))
    recording.points.each do |point|
      assert_operator recording.what_if(point:, speedup: { "region:db" => 0.5 }).throughput.change.to_f, :<, 0.1
    end
  end

  def test_thinking_or_fetching_between_units_is_still_a_closed_loop
    reader, writer = IO.pipe
    writer.write("." * 60_000)
    workers(2) { sleep(rand(0.001..0.009)) && GvlCoz.latency(:thinking) { nap(4) } }
    workers(2) { GvlCoz.idle { reader.sysread(1) } && GvlCoz.latency(:fetching) { nap(2) } }

    assert_equal({ "thinking" => :closed, "fetching" => :closed }, traffic(record))
  end

  def test_a_thread_for_each_arrival
    workers(1) { sleep(0.005) && Thread.new { GvlCoz.latency(:request) { part(:db, 12) } } }
    prediction = record.what_if(speedup: { "region:db" => 0.5 })

    assert_equal :arrivals, prediction.traffic
    assert_in_delta(-0.5, prediction.latency.mean.change, 0.1)
  end

  def test_a_feeder_thread_and_a_ticking_worker_are_arrivals_without_any_idle_mark
    queue = Thread::Queue.new
    beat = ->(&work) { background { now.step(by: 0.01) { |due| sleep([due - now, 0].max) && work.call } } }
    beat.call { queue << :job }
    workers(2) { queue.pop && GvlCoz.latency(:fed) { sleep rand(0.002..0.006) } }
    beat.call { GvlCoz.latency(:ticking) { sleep rand(0.001..0.007) } }
    recording = record(1.2)

    assert_equal(%i[arrivals arrivals], %w[fed ticking].map { |point| recording.what_if(point:).traffic })
  end

  def test_clients_who_wait_for_their_answers_are_a_closed_loop
    requests = Thread::Queue.new
    workers(2) { Thread::Queue.new.tap { |reply| requests << [reply, now] }.pop }
    workers(4) do
      reply, arrived_at = GvlCoz.idle { requests.pop }
      reply << GvlCoz.latency(:request, arrived_at:) { part(:db, 5) }
    end
    recording = record

    assert_equal([:closed, 2], recording.what_if.then { [_1.traffic, _1.clients] })
    assert_in_delta 0.95, gain(recording, "region:db"), 0.2
    assert_in_delta 0, gain(recording, threads: 8), 0.05
    assert_in_delta(-0.5, gain(recording, threads: 1), 0.05)
    assert_match(/load test's own 2 clients cap the answer/, recording.what_if(threads: 8).reason)
    assert_match(/clients cap the answer/, recording.sizing.advice)
    assert_nil recording.what_if(threads: 2).reason
  end
end
