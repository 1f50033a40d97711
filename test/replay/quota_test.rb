# frozen_string_literal: true

require "test_helper"
require "support/made_up_service"

# A unit takes 2 ms of CPU time and waits 8 ms, so one thread does 100 a second, and a core is enough for 500.
class QuotaTest < GvlCozTest
  def load(quota, own: 0.2, group: own, throttled: 0, count: 1, **more)
    ending = { cores: { own:, idle: 30, group:, throttled: } }
    made_up = Array.new(count) { MadeUpService.new(cores: quota.ceil, quota:, ending:, pid: _1 + 1, **more) }
    GvlCoz::Recording.load(write("made-up.gvlrec", made_up.join))
  end

  def rate(recording, **change)
    prediction = recording.what_if(**change)
    prediction.throughput.then { _1.baseline * (1 + (_1.change or flunk prediction.reason)) }
  end

  def test_a_fraction_of_a_core_caps_more_threads_and_slows_nothing_below_the_cap
    recording = load(0.5)

    assert_in_delta 0.5, recording.what_if.recorded.fetch(:cores)
    assert_in_delta 200, rate(recording, threads: 2), 4
    assert_in_delta 250, rate(recording, threads: 20), 5
    assert_in_delta 500, rate(recording, threads: 20, speedup: { "region:render" => 0.5 }), 20
    assert_in_delta 500, rate(recording, threads: 20, cores: 1), 10
  end

  def test_processes_share_the_quota
    assert_in_delta 750, rate(load(1.5), threads: 20, processes: 4), 20
    assert_in_delta 750, rate(load(1.5, count: 2), threads: 20), 20
  end

  # The recorder is taken to use 0.02 cores.
  def test_other_processes_in_the_group_and_the_kernel_take_their_part
    assert_in_delta 150, rate(load(0.5, group: 0.4), threads: 20), 5
    assert_in_delta 200, rate(load(0.5, own: 0.27), threads: 20), 5
  end

  # Half of each render was a stall, so a unit takes 1 ms of CPU time.
  def test_a_recording_that_was_throttled_says_what_it_leaves_open
    recording = load(0.1, own: 0.1, throttled: 0.1, stall: [0.5, 0])

    assert_in_delta 100, rate(recording, threads: 8), 3
    assert_in_delta 1000, rate(recording, threads: 30, cores: 1), 30
    assert_match(/CPU quota stopped the program for up to 10%/, recording.what_if(cores: 1).reason)
  end
end
