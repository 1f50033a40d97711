# frozen_string_literal: true

require_relative "helper"
require "gvl_coz/cli/control_client"

# Beside five busy threads, each wait for the GVL takes half a second unless it is hurried. A switch has several.
class SwitchingCheck < SafetyCheck
  ONE_WAIT = 0.5

  BUSY = <<~RUBY
    GvlCoz::Middleware.new(nil, control: true, output: "out")
    turns = Array.new(5, 0)
    5.times { |own| background { loop { turns[own] += 1 } } }
  RUBY

  def test_a_switch_does_not_wait_for_the_busy_threads_timeslices
    seconds = in_own_process(<<~RUBY)
      #{BUSY}
      %i[measure record experiment off record off].map { |mode| now.tap { GvlCoz.mode = mode }.then { now - _1 } }
    RUBY

    assert_operator seconds.sort[seconds.size / 2], :<, ONE_WAIT, seconds.inspect
  end

  def seconds_to_order(mode)
    began = now
    GvlCoz.const_get(:CLI)::ControlClient.new(File.join(folder, "out")).call(mode)
    now - began
  end

  def test_an_order_does_not_wait_for_them_either
    program = "include Work\n#{BUSY}puts; $stdout.flush; sleep"
    execute(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", program) do |pid, output|
      output.gets
      seconds = %w[measure record off experiment off].map { |mode| seconds_to_order(mode) }
      Process.kill(:KILL, pid)

      assert_operator seconds.sort[seconds.size / 2], :<, ONE_WAIT, seconds.inspect
    end
  end

  def test_threads_that_are_hurried_lose_no_exception_and_afterwards_have_whole_timeslices
    rescued, longest_turn = in_own_process(<<~RUBY)
      GvlCoz::Middleware.new(nil, output: "out")
      rescued = turns = 0
      gate = Thread::Queue.new
      victim = background { loop { begin gate << true; loop { turns += 1 }; rescue IOError then rescued += 1 end } }
      raiser = background { 20.times { gate.pop && victim.raise(IOError) } && gate.pop }
      GvlCoz.mode = GvlCoz.mode == :off ? :record : :off while raiser.alive?
      GvlCoz.mode = :off
      [rescued, Array.new(3) { now.tap { turns.tap { |seen| Thread.pass while turns == seen } }.then { now - _1 } }.max]
    RUBY

    assert_equal 20, rescued
    assert_operator longest_turn, :>, 0.05
  end
end
