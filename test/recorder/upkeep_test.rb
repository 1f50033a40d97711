# frozen_string_literal: true

require "test_helper"

# What the recorder does besides logging events must not grow with idle threads, or wait for a timer.
class UpkeepTest < GvlCozTest
  def with_recorder(interval)
    assert_nil NATIVE.begin_recording(1 << 20, nil, nil, interval, false, false)
    NATIVE.log_states
    yield
  ensure
    NATIVE.end_recording
  end

  def new_names = NATIVE.recorded_threads(false).filter_map { |_id, name| name }.grep(/idle|renamed/).sort

  def test_a_thread_is_described_again_only_if_it_changed_and_an_idle_one_only_at_the_end
    orders = Thread::Queue.new
    active = Thread.new { loop { Thread.current.name = orders.pop } }
    idle = Thread.new { sleep }.tap { _1.name = "idle" }
    wait_until { idle.stop? && active.stop? }
    with_recorder(nil) do
      assert_equal [["idle"], []], [new_names, new_names]
      idle.name = "renamed asleep"
      orders << "renamed itself"
      wait_until { active.name }

      assert_equal ["renamed itself"], new_names
      NATIVE.stop_recording

      assert_equal ["renamed asleep"], new_names
    end
  ensure
    [active, idle].each { _1.kill.join }
  end

  # A short-lived child waits for this. The first tick comes after 150 ms.
  def test_stopping_does_not_wait_for_the_samplers_next_tick
    skip "only Linux can wake the sampler" unless RUBY_PLATFORM.include?("linux")
    times = Array.new(3) do
      with_recorder(0.2) do
        sleep 0.01
        began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        NATIVE.stop_recording
        Process.clock_gettime(Process::CLOCK_MONOTONIC) - began
      end
    end

    assert_operator times.min, :<, 0.07
  end
end
