# frozen_string_literal: true

require "test_helper"
require "connection_pool"
require "support/chunks"

# What the recorder writes about pools, and that the program cannot tell.
class PoolEventsTest < GvlCozTest
  POOL = 19
  OFFER = 20
  ASKED, TAKEN, GIVEN = *1..3
  SIZED_BY_THREADS = 2

  # The fields of the events of one type. Zeros at the end are not written.
  def recorded(type, &)
    path = File.join(folder, "out.gvlrec")
    GvlCoz.record(output: path, &)
    Chunks.events(File.binread(path)).filter_map { |kind, _thread, *fields| fields if kind == type }
  end

  def uses_of(pool)
    recorded(POOL) { pool.with { nil } }.filter_map do |action, _pool, size, flags|
      [action, size, flags.to_i] if [ASKED, TAKEN, GIVEN].include?(action)
    end
  end

  def test_each_use_of_a_pool_has_its_size
    assert_equal [[ASKED, 3, 0], [TAKEN, 3, 0], [GIVEN, 3, 0]], uses_of(ConnectionPool.new(size: 3) { :connection })
  end

  def test_a_pool_as_large_as_the_thread_count_is_flagged
    ENV["RAILS_MAX_THREADS"] = "7"

    assert_equal [SIZED_BY_THREADS] * 3, uses_of(ConnectionPool.new(size: 7) { :connection }).map(&:last)
  ensure
    ENV.delete("RAILS_MAX_THREADS")
  end

  # Of offers in quick succession, only the first is recorded.
  def test_each_offer_to_a_queue_has_its_length
    queue = Thread::Queue.new(%i[one two])
    offers = recorded(OFFER) { %i[push << enq].each { |name| queue.public_send(name, :more) && sleep(0.001) } }

    assert_includes offers.group_by(&:first).values.map { |own| own.map { _1[1] } }, [3, 4, 5]
  end

  def test_signals_to_a_condition_are_offers
    condition = Thread::ConditionVariable.new
    offers = recorded(OFFER) { (%i[signal broadcast] * 5).each { |name| condition.public_send(name) && sleep(0.001) } }

    assert_includes offers.map(&:first).tally.values, 10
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

  def test_a_pool_is_followed_beneath_a_prepended_module_and_after_a_chain_between_recordings
    in_own_process(<<~RUBY)
      $LOAD_PATH.unshift(#{Gem.loaded_specs.fetch("connection_pool").full_require_paths.first.dump})
      require "connection_pool"
      ConnectionPool.prepend(Module.new { def checkin(...) = super })
      use = ->(output) { GvlCoz.record(output:) { ConnectionPool.new { 1 }.with { nil } } }
      use.call("prepended.gvlrec")
      ConnectionPool.class_eval { alias_method(:plain, :checkout) && define_method(:checkout) { |*all| plain(*all) } }
      use.call("chained.gvlrec") && nil
    RUBY

    %w[prepended chained].each do |name|
      events = Chunks.events(File.binread(File.join(folder, "#{name}.gvlrec")))

      assert_equal [ASKED, TAKEN, GIVEN], events.filter_map { |kind, _thread, action| action if kind == POOL }, name
    end
  end

  def test_a_queue_that_the_program_has_patched_behaves_as_it_did
    assert_equal [[1, "pushed 2"], [3, 3]], in_own_process(<<~RUBY)
      class Thread::Queue; def push(item) = self << "pushed \#{item}"; end
      queue = Thread::Queue.new
      GvlCoz.record { (queue << 1).push(2) }
      class Thread::Queue; def enq(item, times = 1) = times.times { self << item }; end
      GvlCoz.record { queue.enq(3, 2) }
      Array.new(4) { queue.pop }.each_slice(2).to_a
    RUBY
  end
end
