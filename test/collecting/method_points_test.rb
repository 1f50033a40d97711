# frozen_string_literal: true

require "test_helper"

# Methods named with --latency or --progress: each call counts once, and the program cannot tell.
# rubocop:disable-next Lint/NestedMethodDefinition, Metrics/ClassLength -- each test defines a class of its own
class MethodPointsTest < GvlCozTest
  GvlCoz.record { nil }
  POINTS = GvlCoz.const_get(:MethodPoints)
  ODD = :"odd name"
  NAME = "MethodPointsTest::Worker#perform"

  def teardown
    @points&.each(&:remove)
    self.class.send(:remove_const, :Worker) if self.class.const_defined?(:Worker, false)
    super
  end

  def worker(parent = Object, &) = self.class.const_set(:Worker, Class.new(parent, &))
  def plain_worker = worker { def perform = [:own] }
  def visits(&) = GvlCoz.record(&).visits
  def tracer(name) = Module.new { define_method(:perform) { [name, *super()] } }

  def points(latency = NAME, progress: [])
    POINTS.new(progress:, latency: Array(latency)).tap { |one| (@points ||= []) << one }.tap(&:install)
  end

  def chain(name)
    Worker.alias_method(:"without_#{name}", :perform)
    Worker.define_method(:perform) { [name, *send(:"without_#{name}")] }
  end

  def assert_counted_once(value)
    assert_equal({ NAME => 1 }, visits { assert_equal value, Worker.new.perform })
  end

  def assert_uncounted(value)
    assert_empty(visits { assert_equal value, Worker.new.perform })
  end

  def test_alias_chains_work_before_during_and_after
    plain_worker && chain(:before)
    first = points
    chain(:during)

    assert_counted_once %i[during before own]
    first.install

    assert_counted_once %i[during before own]
    first.remove
    chain(:after)

    assert_uncounted %i[after during before own]
    points

    assert_counted_once %i[after during before own]
  end

  def test_an_alias_chain_on_an_inherited_method
    parent = Class.new { def perform = [:parent] }
    worker(parent)
    first = points
    chain(:during)

    assert_counted_once %i[during parent]
    first.install

    assert_counted_once %i[during parent]
    assert_empty(visits { parent.new.perform })
    first.remove

    assert_uncounted %i[during parent]
  end

  def test_modules_prepended_before_and_after
    original = plain_worker.instance_method(:perform)
    Worker.prepend(tracer(:before))
    first = points
    Worker.prepend(tracer(:after))
    first.install

    assert_counted_once %i[after before own]
    first.remove

    assert_uncounted %i[after before own]
    assert_equal original.source_location, Worker.instance_method(:perform).super_method.super_method.source_location
  end

  def test_a_first_prepend_is_no_redefinition
    plain_worker
    first = points
    Worker.prepend(tracer(:after))
    first.remove

    assert_equal __FILE__, Worker.instance_method(:perform).super_method.source_location.first
  end

  def test_a_method_that_only_a_prepended_module_has
    shared = Module.new { def perform = [:shared] }
    worker.prepend(shared)
    points

    assert_counted_once [:shared]
    assert_empty(visits { Class.new.prepend(shared).new.perform })
  end

  def test_a_new_definition_and_a_reloaded_class_are_followed
    plain_worker
    first = points
    Worker.remove_method(:perform)
    Worker.define_method(:perform) { [:new] }
    first.install

    assert_counted_once [:new]
    old = self.class.send(:remove_const, :Worker)
    plain_worker && first.install

    assert_counted_once [:own]
    assert_equal __FILE__, old.instance_method(:perform).source_location.first
  end

  def test_several_at_once_count_each_call_once_until_the_last_ends
    plain_worker
    all = [points, points([], progress: [NAME]), points]
    all.pop.remove.then { assert_counted_once [:own] } while all.size > 1
    all.pop.remove

    assert_uncounted [:own]
  end

  # A switch of mode makes threads take turns every 0.2 ms, which is about as long as wrapping takes.
  def test_a_definition_on_another_thread_is_never_lost
    plain_worker
    switching = background("switching") { 1000.times { GvlCoz.const_get(:BackgroundThread).hurry { points.remove } } }
    lost = (1..).lazy.take_while { switching.alive? }.count do |number|
      Worker.alias_method(:perform, :perform)
      Worker.define_method(:perform) { number }
      Array.new(2) { Thread.pass.then { Worker.new.perform } } != [number] * 2
    end

    assert_equal 0, lost
  end

  def test_the_class_is_as_it_was_however_often_it_starts
    plain_worker
    look = -> { [Worker.ancestors, Worker.instance_method(:perform), Worker.instance_methods(false)] }
    before = look.call
    5.times { points.remove }

    assert_equal before, look.call
    assert_equal 1, Worker.private_instance_methods(false).size
  end

  def test_inherited_methods_keep_their_super_and_their_visibility
    base = Class.new { def perform = [:base] }
    parent = Class.new(base) { def perform = [:parent, *super] }
    worker(parent) { private :perform }
    first = points

    assert_equal({ NAME => 1 }, visits { assert_equal %i[parent base], Worker.new.send(:perform) })
    refute_respond_to Worker.new, :perform
    first.remove
    parent.prepend(tracer(:later))

    refute_respond_to Worker.new, :perform
    assert_equal %i[later parent base], Worker.new.send(:perform)
  end

  def test_visibility_is_kept_and_so_is_a_change_to_it
    worker { protected def perform = nil }
    first = points

    assert_equal [:perform], Worker.protected_instance_methods(false)
    Worker.send(:private, :perform)
    first.remove

    assert Worker.private_method_defined?(:perform)
  end

  def test_no_hook_sees_a_new_public_method
    seen = []
    plain_worker.define_singleton_method(:method_added) { |name| seen << name if public_method_defined?(name) }
    points.remove

    assert_equal [:perform], seen.uniq
  end

  def test_singleton_methods_own_and_inherited
    worker { def self.perform = self }
    child = Class.new(Worker)
    names = %w[perform new].map { "MethodPointsTest::Worker.#{_1}" }
    first = points(names)

    assert_equal(names.to_h { [_1, 1] }, visits { assert_instance_of child, child.perform.new })
    first.remove

    assert_equal [:perform], Worker.singleton_methods(false)
  end

  def test_arguments_blocks_errors_and_arity_pass_through
    worker do
      def perform(one, options = nil, key: :none) = [one, options, key, block_given? && yield]
      def []=(one, _two); raise one; end # rubocop:disable Style/SingleLineMethods
      define_method(ODD) { __callee__ }
    end
    points(["perform", "[]=", ODD].map { "MethodPointsTest::Worker##{_1}" })

    assert_equal [1, nil, 2, 3], Worker.new.perform(1, key: 2) { 3 }
    assert_equal [1, { key: 2 }, :none, false], Worker.new.perform(1, { key: 2 })
    assert_raises(IOError) { Worker.new[IOError] = 1 }
    assert_equal [2, ODD], [Worker.instance_method(:[]=).arity, Worker.new.send(ODD)]
  end

  def test_copies_of_the_wrapper_go_on_working
    tools = self.class.const_set(:Worker, Module.new { def perform = :tool })
    first = points
    tools.send(:module_function, :perform)
    first.remove

    assert_equal :tool, tools.perform
    self.class.send(:remove_const, :Worker)
    plain_worker && points

    assert_equal [:own], Worker.dup.new.perform
  end

  def test_what_cannot_be_wrapped_is_said
    plain_worker.freeze

    assert_equal %w[point_not_wrapped point_not_found], points([NAME, "Nobody#home"]).warnings.map(&:first)
  end

  def test_endless_redefinition_is_not_followed_for_ever
    plain_worker
    first = points
    100.times { |number| Worker.remove_method(:perform).define_method(:perform) { number }.then { first.install } }

    assert_equal %w[point_not_wrapped], first.warnings.map(&:first)
    assert_operator Worker.private_instance_methods(false).size, :<=, 50
  end

  def test_another_ractor_can_call_it
    assert_equal 7, in_own_process(<<~RUBY)
      class Worker; def perform(number) = number; end
      value = nil
      GvlCoz.record(latency: "Worker#perform") do
        value = Ractor.new { Worker.new.perform(7) }.then { _1.respond_to?(:value) ? _1.value : _1.take }
      end
      value
    RUBY
  end

  def test_under_the_command_a_forked_child_counts_each_call_once
    script = write("forking.rb", <<~RUBY)
      class Worker; def perform = 1; end
      sleep 0.01 until Worker.instance_method(:perform).source_location.first != __FILE__
      class Worker; alias plain perform; def perform = plain; end
      Process.wait(fork { 10.times { Worker.new.perform } && Process.wait(fork { 5.times { Worker.new.perform } }) })
    RUBY
    result = gvl_coz("record", "-o", "out.gvlrec", "--latency", "Worker#perform", "--", RbConfig.ruby, "-w", script)

    assert_predicate result.status, :success?, result
    refute_match(/warning:/, result.err)
    assert_equal({ "Worker#perform" => 15 }, GvlCoz::Recording.load(File.join(folder, "out.gvlrec")).visits)
  end
end
