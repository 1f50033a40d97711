# frozen_string_literal: true

# Run inside the example app's bundle, once with Rack 2 and once with Rack 3.
require "minitest/autorun"
require "rack"
require "gvl_coz"

class RackCase < Minitest::Test
  RACK_3 = Rack.release >= "3"
  HEADERS = { "content-type" => "text/plain" }.freeze
  NATIVE = GvlCoz.const_get(:Native)

  def setup
    @units = []
    GvlCoz.mode = :measure
  end

  def teardown = GvlCoz.mode = :off
  def answer(body = ["ok"]) = [200, HEADERS.dup, body]
  def middleware(**settings, &app) = GvlCoz::Middleware.new(app, on_unit: ->(unit) { @units << unit }, **settings)

  def linted(**, &app) = Rack::Lint.new(middleware(**) { |env| Rack::Lint.new(app).call(env) })
  def env(path = "/", more = {}) = Rack::MockRequest.env_for(path, more)
  def get(app, path = "/", more = {}) = Rack::MockRequest.new(app).get(path, more)
end

class ResponseCases < RackCase
  def test_off_hands_back_the_apps_own_response
    GvlCoz.mode = :off
    response = answer
    request = env

    assert_same response, middleware { response }.call(request)
    assert_empty request.keys.grep(/gvl_coz/) + @units
    refute_predicate NATIVE, :hook_installed?
  end

  def test_a_request_ends_when_its_body_is_closed
    request = env
    _, _, body = linted { answer(Enumerator.new { |out| out << "slow#{sleep 0.03}" }) }.call(request)
    body.each { assert_empty @units }
    2.times { body.close }
    timing = request["gvl_coz.timing"]

    assert_equal [timing], @units
    assert_operator timing.blocked, :>=, 0.03
    assert_equal(timing.to_h, sleep(0.01).then { timing.to_h })
  end

  def test_the_body_answers_only_what_the_apps_does
    [["array"], ->(stream) { stream << "live" }, File.new(__FILE__), [].each].each do |body|
      wrapped = middleware { answer(body) }.call(env).last

      %i[each call to_ary to_path].each { |name| assert_equal body.respond_to?(name), wrapped.respond_to?(name) }
      wrapped.close
    end
  end

  def test_to_ary_closes
    assert_equal ["ok"], middleware { answer }.call(env).last.to_ary
    assert_equal 1, @units.size
  end

  def test_to_ary_leaves_the_request_open_where_the_server_will_say_that_it_has_replied
    { "rack.after_reply" => [], "rack.response_finished" => [env, 200, {}, nil] }.each do |key, arguments|
      @units.clear
      request = env("/", key => [])
      body = middleware { answer }.call(request).last

      assert_equal [["ok"], []], [body.to_ary, @units]
      request[key].each { |callback| callback.call(*arguments) }

      assert_equal 1, @units.size
      body.close

      assert_equal 1, @units.size
    end
  end

  def test_a_streaming_body_passes_lint
    skip "Rack 2 has none" unless RACK_3
    stream = StringIO.new
    body = linted { answer(->(out) { out.write("live") }) }.call(env).last
    body.call(stream)
    body.close

    assert_equal ["live", 1], [stream.string, @units.size]
  end

  def test_exceptions_pass_through_and_end_the_unit
    assert_raises(Interrupt) { linted { raise Interrupt }.call(env) }
    catch(:away) { middleware { throw :away }.call(env) }
    body = Rack::BodyProxy.new([]) { raise IOError }
    assert_raises(IOError) { middleware { answer(body) }.call(env).last.close }
    assert_equal 3, @units.size
  end

  def test_a_hijacked_request_ends_at_once
    body = []
    [->(_env) { [101, {}, body] }, ->(_env) { [-1, {}, body] }, ->(_env) { [200, { "rack.hijack" => proc {} }, body] },
     ->(request) { request.store("rack.hijack_io", $stdin).then { answer(body) } }].each do |app|
      assert_same body, middleware(&app).call(env).last
    end
    assert_equal 4, @units.size
  end

  def test_server_timing_is_opt_in_and_appends
    name = RACK_3 ? "server-timing" : "Server-Timing"
    app = proc { [200, { name => "db;dur=1", **HEADERS }, ["ok"]] }
    frozen = middleware(server_timing: true) { [200, HEADERS, []].freeze }

    assert_equal "db;dur=1", get(linted(&app)).headers[name]
    assert_match(/\Adb;dur=1, gvl-held;dur=[\d.]+, gvl-waited;dur=[\d.]+\z/,
                 get(linted(server_timing: true, &app)).headers[name])
    assert_match(/\Agvl-held/, get(frozen).headers["server-timing"])
  end
end

class UnitCases < RackCase
  def test_health_checks_are_left_out_and_a_second_middleware_counts_nothing_twice
    inner = middleware { answer }
    %w[/up /healthz /upload].each { |path| get(middleware { |request| inner.call(request) }, path) }
    get(middleware(skip: [%r{\A/assets/}]) { answer }, "/assets/a.css", "PATH_INFO" => "/assets/\xFF".b)
    get(middleware(skip: ->(request) { request["PATH_INFO"] == "/" }) { answer })

    assert_equal 1, @units.size
  end

  def test_arrival_times_in_every_proxys_spelling
    sent = Time.now.to_i - 5.25
    good = ["t=#{sent.round(3)}", (sent * 1e3).round.to_s, "t=#{(sent * 1e6).round}", (sent * 1e9).round.to_s]
    bad = ["", "soon", "t=-1", "t=1e400", "9" * 400, (sent + 3600).to_s, (sent - 86_400).to_s, "\xFF".b]
    (good + bad).each { |header| get(middleware { answer }, "/", "HTTP_X_REQUEST_START" => header) }

    @units.first(good.size).each { |unit| assert_includes 4.9..30, unit.queued }
    assert_equal [nil] * bad.size, @units.drop(good.size).map(&:queued)
  end

  def queued(headers) = get(middleware { answer }, "/", headers).then { @units.last.queued }

  def test_x_queue_start_serves_where_x_request_start_does_not
    now = Time.now.to_i
    older = { "HTTP_X_QUEUE_START" => "t=#{now - 100}250000" }

    assert_includes 99..130, queued(older)
    assert_includes 99..130, queued(older.merge("HTTP_X_REQUEST_START" => "soon"))
    assert_includes 4..35, queued(older.merge("HTTP_X_REQUEST_START" => "t=#{now - 5}.250"))
  end

  def test_stamps_in_whole_seconds_are_not_used_even_if_they_are_padded
    sent = Time.now.to_i - 5
    stamps = ["#{sent}250", "#{sent}000", "#{sent}250", "t=#{sent}", "#{sent}000", "#{sent}000000", "#{sent}.000"]
    known = nil
    _, warnings = capture_io { known = stamps.map { |stamp| !queued("HTTP_X_REQUEST_START" => stamp).nil? } }

    assert_equal [true, true, true, false, true, false, false], known
    assert_equal 1, warnings.scan("whole seconds").size
  end

  def test_labels_never_come_from_the_path
    get(middleware { answer }, "/users/secret")
    get(middleware(label: ->(request) { request["REQUEST_METHOD"] }) { answer })
    get(middleware { |request| request.store("gvl_coz.label", "a\xFF").then { answer } })

    assert_equal [nil, "GET", 'a\xFF'], @units.map(&:label)
  end

  def test_a_callback_that_raises_warns_once_and_fails_no_request
    app = middleware(on_unit: ->(_unit) { raise "statsd is down" }, label: ->(_env) { raise "no name" }) { answer }
    _, warnings = capture_io { 3.times { assert_equal "ok", get(app).body } }

    assert_equal [1, 1], [warnings.scan("statsd is down").size, warnings.scan("no name").size]
  end

  def test_nothing_in_a_request_switches_the_mode
    headers = { "HTTP_GVL_COZ_MODE" => "experiment", "GVL_COZ_MODE" => "experiment",
                "HTTP_COOKIE" => "gvl_coz=experiment" }
    get(middleware { answer }, "/gvl_coz/experiment?gvl_coz=experiment&mode=experiment", headers)

    assert_equal :measure, GvlCoz.mode
  end

  def test_a_unit_that_an_experiment_touched_is_marked_and_kept_from_callbacks
    running = GvlCoz.start_profile(warmup: 60)
    request = env
    app = middleware { [0.5, 0.0].each { |speedup| NATIVE.switch(nil, speedup, true, 5) }.then { answer } }
    app.call(request).last.close
    get(middleware { answer })

    assert_match(/delayed .* by an experiment/, request["gvl_coz.timing"].to_s)
    assert_equal [false], @units.map(&:delayed?)
  ensure
    running.finish
  end

  def test_a_switch_in_the_middle_of_a_request_gives_no_false_times
    request = env
    middleware { %i[off measure].each { |mode| GvlCoz.mode = mode }.then { answer } }.call(request).last.close

    assert_nil request["gvl_coz.timing"].held
    assert_empty @units
  end

  def test_a_body_closed_on_another_thread_keeps_its_own_threads_times
    body = middleware { sleep(0.02).then { answer } }.call(env).last
    Thread.new { body.close }.join

    assert_operator @units.first.blocked, :>=, 0.02
  end
end
