# frozen_string_literal: true

require "test_helper"
require "gvl_coz/collecting/events"
require "gvl_coz/integrations/middleware"

# What a request, a query and a job cost in `measure`, and the C that keeps that low.
class ServedUnitTest < GvlCozTest
  INTEGRATIONS = GvlCoz.const_get(:Integrations)
  QUERIES = GvlCoz.const_get(:Events)::Queries
  RESPONSE = [200, {}.freeze, ["ok"].freeze].freeze
  ROUNDS = 200

  def setup = GvlCoz.mode = :measure

  def teardown
    GvlCoz.mode = :off
    super
  end

  def job(&) = INTEGRATIONS::Serving.job("ReportJob", 1.7e9, &)

  def query
    QUERIES.start(nil, nil, nil)
    yield if block_given?
    QUERIES.finish(nil, nil, nil)
  end

  # The first calls fill the VM's caches, which are objects too.
  def allocations(&)
    Array.new(2) do
      before = GC.stat(:total_allocated_objects)
      ROUNDS.times(&)
      (GC.stat(:total_allocated_objects) - before) / ROUNDS
    end.last
  end

  # The unit, its timing, the body, the response that holds it, and the callback for the server.
  def test_a_request_allocates_five_objects
    app = GvlCoz::Middleware.new(->(_env) { RESPONSE })
    env = { "PATH_INFO" => "/products", "HTTP_X_REQUEST_START" => "t=#{Time.now.to_i - 1}.250",
            "gvl_coz.label" => "products#index", "rack.after_reply" => [] }
    count = allocations do
      env.delete("gvl_coz.unit")
      body = app.call(env).last
      body.to_ary if body.respond_to?(:to_ary)
      env["rack.after_reply"].pop.call
    end

    assert_equal 5, count
  end

  def test_a_job_allocates_only_its_unit
    assert_equal(1, allocations { job { nil } })
  end

  def test_a_query_allocates_nothing_and_runs_no_ruby
    calls = []
    job do
      assert_equal(0, allocations { query })
      TracePoint.new(:call) { |event| calls << event.method_id }.enable { query }
    end

    assert_equal [:query], calls
  end

  def test_a_query_inside_another_counts_once_and_a_stray_finish_not_at_all
    timing = job do |unit|
      QUERIES.finish(nil, nil, nil)

      assert_equal 0, unit.timing.db
      query { query { sleep 0.02 } }
      unit.timing
    end

    assert_includes 0.02..timing.wall, timing.db
  end

  def test_db_net_is_known_until_over_a_tenth_of_it_is_in_doubt
    nets = [1_000_000, 1_000_001].map do |doubtful|
      job { |unit| NATIVE.add_query(15_000_000, 4_000_000, doubtful).then { unit.timing.db_net } }
    end

    assert_equal [0.01, nil], nets
  end

  def test_the_hash_agrees_with_the_readers_after_the_objects_have_moved
    timing = job { |unit| query { sleep 0.001 }.then { unit.timing } }
    GC.verify_compaction_references(expand_heap: true, toward: :empty)
    names = %i[wall held waited blocked gc releases preemptions point label db db_net queued delayed? delay]

    assert_equal names.map { |name| [name.to_s.chomp("?").to_sym, timing.public_send(name)] }, timing.to_h.to_a
    assert_equal %w[job ReportJob], [timing.point, timing.label]
  end

  def test_a_copy_of_the_env_has_the_same_unit
    job { |unit| assert_equal [unit, unit], [unit.dup, unit.clone] }
  end

  def test_a_body_without_to_ary_is_not_closed_by_a_call_of_it
    body = GvlCoz::Middleware.new(->(_env) { [200, {}, %w[a b].each] }).call({}).last

    assert_equal [body], [body].flatten
    assert_raises(NoMethodError) { body.to_ary }
    refute_predicate body, :closed?
    body.close
  end

  def test_work_that_only_spans_need_waits_for_the_first_annotator
    assert_equal [[], %w[early], %w[early late]], in_own_process(<<~RUBY)
      require "gvl_coz/integrations/callbacks"
      callbacks = GvlCoz.const_get(:Integrations)::Callbacks
      done = []
      [-> { callbacks.before_annotating { done << "early" } }, -> { 2.times { callbacks.add_annotator(proc {}) } },
       -> { callbacks.before_annotating { done << "late" } }].map { |step| step.call.then { done.dup } }
    RUBY
  end

  def test_log_words
    words = [{ held: 0.01234, waited: 0.0, db: 0.0 }, { held: 61.0, waited: 0.00096, db: 1.0, db_net: 0.00004 },
             { db: 1.0 }, { delayed: true, delay: 0.012 }].map { |times| INTEGRATIONS::LogWords.add([], times) }

    assert_equal [["GVL: 12.3ms held, 0.0ms waited"],
                  ["GVL: 61000.0ms held, 1.0ms waited", "DB net of GVL wait: 0.0ms"],
                  ["GVL: not measured", "DB net of GVL wait: unknown"], ["GVL: delayed 12.0ms by an experiment"]], words
  end

  def test_stamps
    { " t=1700000000.25" => 1_700_000_000.25, "1700000000250" => 1_700_000_000.25, "1700000000" => 1_700_000_000,
      "1700000000250.5, t=1" => 1_700_000_000.2505, "1700000000.#{"5" * 400}" => 1_700_000_000.555555555,
      "1700000000." => 1_700_000_000 }.each do |header, seconds|
      assert_operator seconds, :eql?, NATIVE.read_stamp(header), header
    end
    ["", "t", "t=", "170000000", "170000000.25", "-1700000000"].each { |header| assert_nil NATIVE.read_stamp(header) }
  end
end
