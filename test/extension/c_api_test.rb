# frozen_string_literal: true

require "test_helper"

class CApiTest < GvlCozTest
  OK, ABI, ARGUMENT, IN_CALLBACK, NO_GVL = *0..4
  START, ENTER, ACQUIRED, RELEASE, EXIT = (0..4).map { |bit| 1 << bit }

  def setup
    succeed(*ruby_command, File.join(FIXTURES, "subscriber/extconf.rb"))
    succeed("make")
  end

  def subscriber(code) = in_own_process("require './subscriber'\nhook = GvlCoz.const_get(:Native)\n#{code}")

  def test_a_subscriber_gets_alternating_events_on_the_monotonic_clock
    began, ended, events = subscriber(<<~RUBY)
      began = now
      Subscriber.subscribe(1, 31)
      queue = Thread::Queue.new
      Array.new(3) { Thread.new { 20.times { sleep 0.001; Thread.pass; queue << 1; queue.pop } } }.each(&:join)
      sleep 0.05
      Subscriber.unsubscribe
      [began, now, Subscriber.events]
    RUBY
    others = events.group_by(&:first).values.select { |own| own.size > 30 }.map { |own| own.transpose[1] }

    assert_equal 3, others.size
    others.each { |types| assert_equal [START, *[ENTER, ACQUIRED, RELEASE] * [types.size / 3, 21].max, EXIT], types }
    assert(events.all? { |_id, _type, time| (began..ended).cover?(time / 1e9) })
  end

  def test_the_hook_is_installed_only_while_somebody_subscribes
    installed, types, late = subscriber(<<~RUBY)
      installed = [hook.hook_installed?]
      Subscriber.subscribe(1, #{RELEASE})
      GvlCoz.measure { sleep 0.001 }
      installed << hook.hook_installed?
      Subscriber.unsubscribe
      count = Subscriber.events.size
      GvlCoz.measure { sleep 0.001 }
      [installed << hook.hook_installed?, Subscriber.events.map { _1[1] }.uniq, Subscriber.events.size - count]
    RUBY

    assert_equal [[false, true, false], [RELEASE], 0], [installed, types, late]
  end

  def test_misuse_gives_errors_and_no_deadlock
    statuses = subscriber(<<~RUBY)
      [Subscriber.subscribe(2, 31), Subscriber.subscribe(1, 1 << 17), Subscriber.subscribe(1, 31), *Subscriber.refusals,
       Subscriber.unsubscribe, Subscriber.unsubscribe]
    RUBY

    assert_equal [ABI, ARGUMENT, OK, IN_CALLBACK, IN_CALLBACK, NO_GVL, OK, ARGUMENT], statuses
  end
end
