# frozen_string_literal: true

# Run inside the example app, on its oldest and its newest stack.
require "minitest/autorun"
require "opentelemetry/sdk"
require "opentelemetry/instrumentation/rack"
require "tmpdir"
require File.expand_path("config/application")

SPANS = OpenTelemetry::SDK::Trace::Export::InMemorySpanExporter.new
OpenTelemetry::SDK.configure do |sdk|
  sdk.add_span_processor(OpenTelemetry::SDK::Trace::Export::SimpleSpanProcessor.new(SPANS))
  sdk.use("OpenTelemetry::Instrumentation::Rack")
end
GvlCoz::OpenTelemetry.install

LOG = StringIO.new
UNITS = Thread::Queue.new
Rails.application.configure do
  config.logger = ActiveSupport::Logger.new(LOG)
  config.middleware.insert(0, *OpenTelemetry::Instrumentation::Rack::Instrumentation.instance.middleware_args)
  config.gvl_coz.mode = :measure
  config.gvl_coz.on_unit { |unit| UNITS << unit }
end
Rails.application.initialize!
BOOT_MODE = GvlCoz.mode

class RailsCase < Minitest::Test
  def setup
    GvlCoz.mode = :measure
    LOG.string = +""
    UNITS.clear
    SPANS.reset
  end

  def get(path) = Rack::MockRequest.new(Rails.application).get(path)
  def units = Array.new(UNITS.size) { UNITS.pop }
  def listeners = ActiveSupport::Notifications.notifier.all_listeners_for("sql.active_record").size

  def payloads(name, &)
    [].tap { |all| ActiveSupport::Notifications.subscribed(->(event) { all << event.payload[:gvl_coz] }, name, &) }
  end
end

class RailsCases < RailsCase
  def test_it_boots_in_the_configured_mode
    assert_equal :measure, BOOT_MODE
  end

  def test_requests_are_labelled_logged_and_in_the_payload
    times = payloads("process_action.action_controller") { %w[/products/3 /products/0 /nowhere /up].each { get(_1) } }

    assert_equal ["products#show", "products#show", "(no controller)"], units.map(&:label)
    assert_match(/^Completed 200 .*\| GVL: [\d.]+ms held, [\d.]+ms waited \| DB net of GVL wait: [\d.]+ms/, LOG.string)
    assert_equal([true, true, false], times.map { |each| !each.nil? && each[:held].positive? })
  end

  def test_off_leaves_no_trace
    measuring = listeners
    GvlCoz.mode = :off

    assert_equal [nil], payloads("process_action.action_controller") { get("/products/3") }
    assert_equal [measuring - 1, [], false], [listeners, units, LOG.string.include?("GVL")]
  end

  # Rails after 8.1 makes the log line as this subscriber does.
  def test_structured_events_have_the_times_and_so_has_a_line_that_is_made_from_one
    skip "Rails has them from 8.1" unless Rails.respond_to?(:event)
    heard = []
    subscriber = Object.new
    subscriber.define_singleton_method(:emit) do |event|
      heard << [event[:payload], ActionController::Base.log_process_action(event[:payload].except(:gvl_coz))]
    end
    Rails.event.subscribe(subscriber) { |event| event[:name] == "action_controller.request_completed" }
    get("/products/3")
    payload, words = heard.first

    assert_predicate payload.dig(:gvl_coz, :held), :positive?
    assert_match(/GVL: [\d.]+ms held, [\d.]+ms waited \| DB net/, words.join(" | "))
  ensure
    Rails.event.unsubscribe(subscriber) if subscriber
  end

  def test_an_active_job_is_a_unit_unless_it_is_part_of_another
    order = Order.create!(product_id: 1)
    job = ReceiptJob.new(order.id).serialize.merge("enqueued_at" => (Time.now.utc - 30).iso8601(9))
    times = payloads("perform.active_job") { ActiveJob::Base.execute(job) }
    app = proc { ReceiptJob.perform_now(order.id).then { [200, {}, []] } }
    Rack::MockRequest.new(GvlCoz::Middleware.new(app)).get("/")
    all = units

    assert_equal([%w[job ReceiptJob], ["request", nil]], all.map { |unit| [unit.point, unit.label] })
    assert_includes 29..60, all.first.queued
    assert_predicate times.first[:db], :positive?
    assert_equal 1, LOG.string.scan(/GVL: [\d.]+ms held/).size
  end

  def test_spans_get_attributes
    get("/products/3")
    attributes = SPANS.finished_spans.last.attributes

    assert_predicate attributes.fetch("gvl_coz.held"), :positive?
    assert_operator attributes.fetch("gvl_coz.db_net"), :>=, 0.008
  end

  def test_a_recording_has_the_events_and_the_apps_own_code_as_targets
    measuring = listeners
    recording = GvlCoz.record { 30.times { %w[/products /products/3].each { get(_1) } } }
    targets = recording.ranking.map(&:target)

    assert_empty %w[event:sql.active_record event:render_collection.action_view] - targets
    assert_empty targets.grep(/0x\h+|gems|rails_cases|RailsCases/)
    assert_equal measuring, listeners
  end
end

class DatabaseCases < RailsCase
  # The unit of a request whose one query takes so many seconds.
  def query_beside_a_hog(seconds)
    app = proc { Product.connection.execute("SELECT pg_sleep(#{seconds})").then { [200, {}, []] } }
    get("/products/3?stores=2")
    Product.connection.execute("SELECT 1") # Or Active Record would first check the connection, inside the query.
    beside_a_hog { Rack::MockRequest.new(GvlCoz::Middleware.new(app)).get("/") }
    units.last
  end

  def beside_a_hog
    hog = Thread.new { loop { nil } }
    yield
  ensure
    hog.kill.join
  end

  # Beside a thread that never lets go, each query's answer waits a timeslice. This one outlasts the first.
  def test_database_time_net_of_gvl_wait
    unit = query_beside_a_hog(1.5)

    assert_in_delta 1.52, unit.db_net, 0.05
    assert_operator unit.db - unit.db_net, :>, 0.05
    assert_operator unit.db - unit.db_net, :<=, unit.waited + 1e-9
  end

  # Up to 1.6, pg releases the GVL to send, and the answer is there by the time that the thread has it back.
  # Later versions wait for it first, which shows only if the query outlasts any wait for a core.
  def test_database_time_is_withheld_where_its_replies_were_hidden
    net = query_beside_a_hog(0.04).db_net

    if Gem::Version.new(PG::VERSION) >= Gem::Version.new("1.7")
      assert_includes 0.04..0.1, net
    else
      assert_nil net
    end
  end

  # Its answer is taken only once it is there, so the query did run on another thread. Looking for it meanwhile would
  # use up the hog's timeslice, and the answer might then not have to wait.
  def load_async_beside_a_hog(seconds)
    app = proc do
      products = Product.where(id: 1).where("pg_sleep(#{seconds})::text = ''").load_async
      sleep seconds * 1.7
      sleep 0.01 while products.instance_variable_get(:@future_result).pending?
      [200, {}, [products.to_a.size.to_s]]
    end
    ask = -> { Rails.application.executor.wrap { Rack::MockRequest.new(GvlCoz::Middleware.new(app)).get("/") } }
    beside_a_hog { ask.call }
    units.last
  end

  def test_the_queries_of_load_async_count_and_are_a_target
    load_async_beside_a_hog(0)
    unit = nil
    recording = GvlCoz.record { unit = load_async_beside_a_hog(1.0) }
    held_up = recording.blame.select { |row| row.victim_region == "event:sql.active_record" }

    assert_operator unit.db_net, :>=, 1.0
    assert_operator unit.db - unit.db_net, :>, 0.001
    assert_operator held_up.sum(&:seconds), :>, 0.001
  end

  N_PLUS_ONE = __LINE__ + 1
  def prices = (1..12).map { |id| Product.where(id:).where("'a secret' <> ''").first.price }

  # The second round comes from the query cache. Beside other threads, pg's replies are hidden.
  def test_an_n_plus_one_is_found_with_its_name_and_the_file_has_no_sql
    app = proc { Product.cache { [prices, prices] }.then { [200, {}, []] } }
    client = Rack::MockRequest.new(GvlCoz::Middleware.new(app))
    serve = -> { Rails.application.executor.wrap { client.get("/") } }
    Product.connection_pool.release_connection
    [1, 3].each do |threads|
      Array.new(threads) { Thread.new(&serve) }.each(&:join)
      Dir.mktmpdir do |folder|
        output = File.join(folder, "app.gvlrec")
        GvlCoz.record(output:) { Array.new(threads) { Thread.new { 80.times { serve.call } } }.each(&:join) }
        fix = GvlCoz::Recording.load(output).fixes(scope: [__FILE__]).find { _1.kind == :repeated_call }

        assert_match(/rails_cases.rb:#{N_PLUS_ONE} runs 12 queries \(Product Load\)/, fix.to_s)
        refute_match(/SELECT|a secret/n, File.binread(output))
      end
    end
  end

  # The queries are long, so that the pool sets the pace however busy the machine is.
  def test_active_records_pool_at_three_under_ten_threads_replays
    pool = Product.connection_pool.tap(&:release_connection)
    app = proc { pool.with_connection { |db| db.execute("SELECT pg_sleep(0.03)") }.then { [200, {}, []] } }
    client = Rack::MockRequest.new(GvlCoz::Middleware.new(app))
    stopping = false
    threads = Array.new(10) { Thread.new { client.get("/") until stopping } }
    sleep 1
    recording = GvlCoz.record { sleep 3 }
    fewer, more = [1, 20].map { |count| recording.what_if(threads: count) }

    assert_in_delta 0, more.throughput.change || flunk(more.reason), 0.1
    assert_includes(-0.75..-0.45, fewer.throughput.change)
    assert_equal [[3, true, false]], more.pools
  ensure
    stopping = true
    threads.each(&:join)
  end
end
