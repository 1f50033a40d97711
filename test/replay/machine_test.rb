# frozen_string_literal: true

require "test_helper"
require "gvl_coz/cli"
require "support/made_up_app"
require "support/made_up_client"
require "support/made_up_service"

# Holders that do not run, other programs on the cores, and several hosts.
class MachineTest < GvlCozTest
  def load(*made_up) = GvlCoz::Recording.load(write("made-up.gvlrec", made_up.join))

  def answers(recording)
    GvlCoz.const_get(:Reports)::ReplayFindings.new(recording, {}).statements.map(&:text).join(" ")
  end

  def test_a_holder_that_sleeps_may_be_waiting_for_the_other_threads
    recording = load(MadeUpClient.new(look: MadeUpClient::QUIET, asleep: 1800).recording)
    alone = recording.what_if(threads: 1)

    assert_equal [nil, nil], [alone.throughput.change, recording.sizing.recommended]
    assert_in_delta 9, alone.throughput.high, 1
    assert_match(/asleep in C code for 90% of the time/, alone.reason)
    assert_match(/C code that sleeps with the GVL limits job/, answers(recording))
  end

  # Two thirds of each render passed with no core. With one, 20 threads would have 0.67 ms of it, not 2.
  def test_a_holder_with_no_core_gains_from_one
    crowded = MadeUpService.new(stall: [2 / 3.0, 0], cores: 1, ending: { cores: { own: 0.2 / 3, idle: 0 } })
    same, more = [1, 2].map { |cores| load(crowded).what_if(threads: 20, cores:).throughput.change }

    assert_in_delta 4, same, 0.2
    assert_in_delta 3, (1 + more) / (1 + same), 0.3
  end

  # A unit takes 7 ms, of which 2 are its own. A hand-over that finds a core counts as 0.2 at most.
  def test_a_core_of_its_own_also_ends_the_wait_for_one_at_each_hand_over
    steps = [[:run, 2, "App#run app.rb:1"], [:coreless, 4, "App#run app.rb:1"], [:wait, 1, "App#run app.rb:2"]]
    made_up = MadeUpApp.new(cores: 1, handover: 1, ending: { cores: { own: 2 / 7.0, idle: 0 } })
    crowded = load(made_up.threads(4, { nil => steps }))

    assert_in_delta (7 / 2.2) - 1, crowded.what_if(cores: 2).throughput.change, 0.2
  end

  def test_other_programs_leave_less_for_more_processes
    alone, beside = [1.8, 1.76].map do |idle|
      load(MadeUpService.new(cores: 2, ending: { cores: { own: 0.2, idle: } })).what_if(threads: 20, processes: 2)
    end

    assert_in_delta 9, alone.throughput.change, 0.2
    assert_in_delta 8.8, beside.throughput.change, 0.15
    assert_operator beside.throughput.low, :<, (10 * 0.2 / 0.24) - 1
  end

  def test_a_large_program_may_gain_more_or_less_from_another_process
    recordings = [10, 600].map { |count| load(MadeUpService.new.with_methods(count)) }
    small, large = recordings.map { |recording| recording.what_if(processes: 2).throughput }

    assert_in_delta small.change, large.change, 1e-9
    assert_operator large.low, :<, small.low - 0.1
    assert_operator large.high, :>, small.high + 0.1
  end

  def test_each_host_brings_its_own_cores
    hosts = load(*Array.new(8) { |host| MadeUpService.new(cores: 1, clock: "host #{host}", pid: host + 1) })

    assert_in_delta 4, hosts.what_if(processes: 8, threads: 20).throughput.change, 0.1
    assert_in_delta 4, hosts.what_if(processes: 16, threads: 20).throughput.change, 0.1
    assert_in_delta 0.25, hosts.what_if(processes: 8, threads: 20, cores: 2).throughput.change, 0.05
  end

  def test_a_fiber_scheduler_that_another_thread_sets_later_is_refused_by_name
    reason = in_own_process(<<~RUBY)
      hooks = %i[block unblock io_wait kernel_sleep fiber_interrupt]
      scheduler = Class.new { hooks.each { define_method(_1) { |*| true } } }
      GvlCoz.record do
        Thread.new { Fiber.set_scheduler(scheduler.new).then { sleep 0.01 } }.join
        100.times { GvlCoz.latency(:job) { sleep 0.001 } }
      end.what_if(threads: 2).reason
    RUBY

    assert_match(/had a fiber scheduler/, reason)
  end
end
