# frozen_string_literal: true

require "test_helper"

# Whole profiles, with interrupts and locks arriving at any point of the experiments.
# Lane: sleeping
class InterruptsTest < GvlCozTest
  def busy_profile(&)
    workers(3) { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.002 }.then { sleep 0.001 } } }
    GvlCoz.profile(speedups: [0.9], &)
  end

  def test_no_raise_kill_or_timeout_is_lost
    random = Random.new(1)
    busy_profile do
      repeat_for(3) do
        victims = Array.new(2) { victim }
        sleep random.rand(0.004)
        victims.first.raise(IOError)
        victims.last.kill

        assert_equal([:rescued, nil], victims.map { |thread| thread.join(5).value })
        assert_raises(Timeout::Error) { Timeout.timeout(0.002) { loop { nap } } }
      end
    end
  end

  def test_locks_and_queues_hand_over_everything
    queue = Thread::SizedQueue.new(2)
    monitor = Monitor.new
    sent = received = 0
    consumers = Array.new(3) { background { monitor.synchronize { nap.then { received += 1 } } while queue.pop } }
    busy_profile { repeat_for(2) { queue << (sent += 1) } }
    queue.close

    assert(consumers.all? { |thread| thread.join(5) })
    assert_equal sent, received
  end

  def test_stop_is_prompt_and_works_in_a_signal_handler
    assert_operator in_own_process(<<~RUBY), :<, 0.5
      workers(3) { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.02 }; sleep 0.01 } }
      running = GvlCoz.start_profile(speedups: [0.9])
      sleep 2
      took = nil
      trap("USR1") { began = now; running.stop; took = now - began }
      Process.kill(:USR1, Process.pid)
      wait_until { took }
      took
    RUBY
  end

  def test_a_running_profile_loads_no_file_since_beside_a_busy_thread_that_takes_ages
    assert_equal "[]", succeed(*ruby_command("-rgvl_coz"), "-e", <<~RUBY).out
      running = GvlCoz.start_profile(replay: true)
      before = $LOADED_FEATURES.dup
      300.times { GvlCoz.latency(:job) { sleep 0.002 } }
      running.stop
      print $LOADED_FEATURES - before
    RUBY
  end

  def test_a_program_may_join_or_kill_every_thread
    assert_equal [["job"], false], in_own_process(<<~RUBY, limit: 10)
      running = GvlCoz.start_profile
      GvlCoz.progress(:job)
      (Thread.list - [Thread.current]).each(&:join).each(&:kill)
      [running.stop.points, GvlCoz.const_get(:Native).hook_installed?]
    RUBY
  end

  def test_a_fault_of_ours_warns_once_and_spares_the_program
    result = succeed(*ruby_command("-rgvl_coz"), "-e", <<~RUBY)
      GvlCoz.const_get(:Native).singleton_class.prepend(Module.new { def read_window = raise("broken") })
      Thread.abort_on_exception = true
      p GvlCoz.profile { 100.times { GvlCoz.latency(:job) { sleep 0.005 } } }.warnings.map(&:code).first
    RUBY

    assert_equal ["\"fault\"\n", "gvl_coz: stopped measuring: broken (RuntimeError)\n"], [result.out, result.err]
  end

  private

  def nap = GvlCoz.region(:nap) { sleep 0.0005 }

  def victim
    started = Thread::Queue.new
    thread = Thread.new do
      started << true
      loop { nap }
    rescue IOError
      :rescued
    end
    started.pop && thread
  end
end
