# frozen_string_literal: true

require "connection_pool"
require "monitor"
require "test_helper"
require "support/replaying"

# Pools of real threads: those that tell their size, and those that do not.
class PoolsTest < GvlCozTest
  include Replaying

  # Two things, taken and returned under a Monitor.
  class HandMadePool
    def initialize
      @monitor = Monitor.new
      @returned = @monitor.new_cond
      @free = %i[one two]
    end

    def take = @monitor.synchronize { @returned.wait_while { @free.empty? }.then { @free.pop } }
    def give(thing) = @monitor.synchronize { @free.push(thing) && @returned.signal }
  end

  def pool(size) = ConnectionPool.new(size:, timeout: 60) { Object.new }

  def with_max_threads(count)
    ENV["RAILS_MAX_THREADS"] = count.to_s
    yield
  ensure
    ENV.delete("RAILS_MAX_THREADS")
  end

  # Each of two threads has one for 4 ms in 6, so two of them can serve half as many again.
  def record_two_threads(shared)
    workers(2) { GvlCoz.latency(:job) { shared.with { shared.with { nap(4) } }.then { nap(2) } } }
    record
  end

  def test_a_pool_that_nobody_waited_for_still_limits_more_threads
    recording = record_two_threads(pool(2))

    assert_in_delta 0.5, gain(recording, threads: 8), 0.15
    assert_match(/A ConnectionPool is taken to stay at 2\./, recording.sizing.advice)
  end

  def test_a_pool_that_is_sized_by_the_thread_count_grows_with_it
    recording = with_max_threads(2) { record_two_threads(pool(2)) }

    assert_in_delta 3, gain(recording, threads: 8), 0.4
  end

  # Whoever gives one back takes it again before it next releases the GVL, so seven threads never finish a unit.
  def test_threads_that_a_pool_starves_are_still_workers
    shared = pool(3)
    workers(10) { GvlCoz.latency(:job) { shared.with { part(:inside, 5) } } }
    recording = record

    assert_equal 10, recording.what_if.recorded.fetch(:threads)
    assert_in_delta 0, gain(recording, threads: 3), 0.1
    assert_in_delta 0.95, gain(recording, "region:inside"), 0.2
  end

  def test_a_pool_of_unknown_size_leaves_more_threads_inconclusive
    queue = Thread::Queue.new(%i[one two])
    hand_made = HandMadePool.new
    { /Thread::Queue|pools_test/ => -> { queue << queue.pop.tap { nap(4) } },
      /pools_test/ => -> { hand_made.give(hand_made.take.tap { nap(4) }) } }.each do |place, use|
      workers(2) { GvlCoz.latency(:job) { use.call && nap(2) } }
      recording = record

      assert_match(/size of a lock, pool or queue.*#{place}/, recording.what_if(threads: 8).reason)
      assert_nil recording.sizing.recommended
      assert_in_delta(-0.5, gain(recording, threads: 1), 0.1)
    end
  end

  def test_a_queue_that_another_thread_empties_is_no_pool
    waited_for, swept = Array.new(2) { Thread::Queue.new }
    workers(1) { waited_for.pop }
    workers(1) { sleep(0.1) && swept.clear }
    workers(2) { GvlCoz.latency(:job) { (waited_for << 1) && nap(2) && (swept << 1) && nap(2) } }

    assert_in_delta 1, gain(record, threads: 4), 0.2
  end

  def test_the_methods_are_the_programs_own_again_afterwards
    methods = -> { [ConnectionPool.instance_method(:checkout), Thread::Queue.instance_method(:<<)] }
    before = methods.call
    during = nil
    GvlCoz.record { during = methods.call }

    assert_empty before & during
    assert_equal before, methods.call
  end

  def test_a_pool_raises_and_returns_what_it_always_did
    shared = ConnectionPool.new(size: 1, timeout: 0.01) { :connection }
    GvlCoz.record do
      assert_equal :connection, shared.checkout
      assert_instance_of ConnectionPool::TimeoutError, Thread.new {
        assert_raises {
          shared.checkout(timeout: 0)
        }
      }.value
      assert_raises(ClosedQueueError) { Thread::Queue.new.close << 1 }
    end
  end

  def test_the_programs_own_patches_work_during_and_after
    assert_equal [%w[prepended chained]] * 3, in_own_process(<<~RUBY)
      $LOAD_PATH.unshift(#{Gem.loaded_specs.fetch("connection_pool").full_require_paths.first.dump})
      require "connection_pool"
      calls = []
      ConnectionPool.prepend(Module.new { define_method(:checkin) { |**all| (calls << "prepended") && super(**all) } })
      use = -> { calls.clear && ConnectionPool.new { 1 }.with { nil }.then { calls.sort.reverse } }
      first = nil
      GvlCoz.record do
        ConnectionPool.alias_method :plain_checkout, :checkout
        ConnectionPool.remove_method :checkout
        ConnectionPool.define_method(:checkout) { |**all| (calls << "chained") && plain_checkout(**all) }
        first = use.call
      end
      [first, use.call, GvlCoz.record { first = use.call }.then { first }]
    RUBY
  end
end
