# frozen_string_literal: true

# Run with the example app's gems. Each case has a forked process, since nothing undoes `install`.
require "json"
require "minitest/autorun"
require "opentelemetry/sdk"
require "prometheus/client"
require "prometheus/client/data_stores/direct_file_store"
require "tmpdir"
require "gvl_coz"

class MetricsCase < Minitest::Test
  INTERVAL = 0.05

  def run
    reader, writer = IO.pipe
    pid = fork do
      Dir.mktmpdir { |folder| (@folder = folder) && Marshal.dump(super(), writer).then { GvlCoz.mode = :off } }
      exit!(0)
    end
    writer.close
    Marshal.load(reader).tap { Process.wait(pid) } # rubocop:disable Security/MarshalLoad
  end

  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

  def await(limit = now + 20)
    sleep 0.01 until (value = yield) || now > limit
    value or flunk "it never happened"
  end

  def app
    @app ||= GvlCoz::Middleware.new(->(env) { env["work"]&.call.then { [200, {}, []] } },
                                    mode: :measure, output: File.join(@folder, "output"))
  end

  def request(label, queued: nil, &work)
    env = { "gvl_coz.label" => label, "work" => work }
    env["HTTP_X_REQUEST_START"] = "t=#{format("%.3f", Time.now.to_f - queued)}" if queued
    app.call(env)[2].close
  end

  # For as long as the block runs, a unit computes and a thread keeps asking for the GVL.
  def beside_a_hog
    done = false
    hog = Thread.new { GvlCoz.latency(:job, label: "v2/hog") { nil until done } }
    victim = Thread.new { sleep 0.001 until done }
    yield
  ensure
    done = true
    [hog, victim].each(&:join)
  end
end

class PrometheusCase < MetricsCase
  def install(interval: INTERVAL, registry: Prometheus::Client::Registry.new)
    Prometheus::Client.config.data_store = Prometheus::Client::DataStores::DirectFileStore.new(dir: @folder)
    GvlCoz::Prometheus.install(@registry = registry, interval:)
    app
  end

  def values(name) = @registry.get(:"gvl_coz_#{name}").values
  def total(name) = values("process_#{name}_seconds_total").values.sum
  def caused = values(:wait_caused_seconds_total).transform_keys { _1[:label] }
  def pids = values(:process_utilisation_ratio).keys.map { Integer(_1[:pid]) }.sort
  def own(name) = values(name)[{ pid: Process.pid.to_s }]
  def await_round = total(:measured).then { |before| await { total(:measured) > before } }
end

class PrometheusCases < PrometheusCase
  def test_an_idle_process_is_measured_for_as_long_as_the_clock_says
    began = now
    install
    await { total(:measured) > 0.3 }

    assert_operator total(:measured), :<=, now - began
    assert_operator total(:held), :<, total(:measured) / 2
    assert_equal [Process.pid], pids
  end

  def test_the_tuners_choice_is_shown_for_as_long_as_it_has_one
    install
    GvlCoz.const_get(:App).tuned = { threads: 3, needed: 2, applied: 1 }
    await { own(:tuner_updated_timestamp_seconds) }

    assert_equal([3, 2, 1], %i[threads needed_threads applied].map { |name| own("tuner_#{name}") })
    GvlCoz.const_get(:App).tuned = nil
    await { values(:tuner_threads).empty? }
  end

  def test_the_figures_move_in_the_middle_of_one_long_unit
    install
    beside_a_hog do
      await { caused.fetch("v2/hog", 0) > 0.3 && own(:process_utilisation_ratio).to_f > 0.8 }
      await { own(:process_queued_threads) > 0.8 }
    end
    2.times { await_round }

    assert_in_delta total(:waited), caused.values.sum, total(:waited) / 20
    assert_equal "v2/hog", caused.max_by(&:last).first
  end

  def test_the_waits_of_our_own_threads_are_left_out_even_once_they_have_ended
    install(interval: 30)
    Process.wait(fork do
      request("a")
      ours = Thread.new { 3.times { sleep 0.001 } }.tap { _1.name = "gvl_coz example" }
      nil while ours.alive?
      exit!(0)
    end)

    assert_operator total(:held), :>, 0.25
    assert_operator total(:waited), :<, total(:held) / 2
  end

  def test_counters_never_fall_as_modes_change_and_off_has_no_gauges
    install
    seen = %i[measure off record measure off continuous].map do |mode|
      GvlCoz.mode = mode
      mode == :off ? await { pids.empty? } : 2.times { await_round }
      %i[measured held waited].map { total(_1) }
    end
    beside_a_hog { await { caused.key?("v2/hog") } }

    seen.transpose.each { |counts| assert_equal counts.sort, counts }
    assert_equal [Process.pid], pids
  end

  def test_an_experiments_delays_are_left_out
    install
    await { pids.any? }
    running = GvlCoz.start_profile(warmup: 60)
    GvlCoz.const_get(:Native).switch(nil, 0.5, true, 20)
    await { pids.empty? }
    before = total(:measured)
    sleep 0.4
    ended = now
    running.finish
    await_round

    assert_operator total(:measured) - before, :<=, now - ended
  end
end

class PrometheusStoreCases < PrometheusCase
  def test_a_master_and_a_dead_worker_have_no_gauges_and_its_counts_stay
    began = now
    install
    await { total(:measured) > 0.3 }
    forked = now
    workers = Array.new(2) { fork { sleep(30).then { exit!(0) } } }
    await { pids == workers.sort }
    Process.wait(workers.first.tap { Process.kill(:KILL, _1) })

    assert_equal [workers.last], pids
    assert_includes 0.3..((forked - began) + (2 * (now - forked))), total(:measured)
  ensure
    Process.wait(workers.last.tap { Process.kill(:KILL, _1) })
  end

  def test_a_live_process_that_has_stalled_loses_its_means_and_later_its_timestamp
    install(interval: 30)
    @registry.get(:gvl_coz_process_utilisation_ratio).set(0.5)
    shown = [50, 70, 610].map do |age|
      @registry.get(:gvl_coz_process_updated_timestamp_seconds).set(Time.now.to_f - age)
      [pids.size, values(:process_updated_timestamp_seconds).size]
    end

    assert_equal [[1, 1], [0, 1], [0, 0]], shown
  end

  def test_a_restart_in_place_keeps_the_counts
    install
    await_round
    GvlCoz.mode = :off
    await { pids.empty? }
    before = total(:measured)
    GvlCoz::Prometheus.install(@registry = Prometheus::Client::Registry.new)

    assert_equal before, total(:measured)
  end

  def test_a_worker_that_ends_abruptly_still_gives_its_queue_times
    install(interval: 30)
    Process.wait(fork { [0.3, 0.4, 2, 590, nil].each { request("a", queued: _1) }.then { exit!(0) } })
    buckets = values(:queued_seconds).fetch({ point: "request" })

    assert_equal [0, 2, 3, 3, 4, 4], buckets.values_at("0.25", "1", "5", "300", "1800", "+Inf")
    assert_in_delta 592.7, buckets["sum"], 1
  end

  def test_a_child_that_does_nothing_leaves_no_files
    install(interval: 30)
    Process.wait(fork { exit!(0) })

    assert_empty Dir.glob("*.bin", base: @folder)
  end

  def test_series_stay_bounded
    install
    ready = Thread::Queue.new
    rival = Thread.new { Thread.pass while ready.empty? }.tap { _1.name = "pool 7f3a worker-12" }
    await { GvlCoz.latency(:job, label: "kind 0") { Thread.pass }.then { caused.keys.include?("kind 0") } }
    await { Thread.pass.then { caused.keys.include?("pool N worker-N") } }
    300.times { |number| GvlCoz.latency(:job, label: "kind #{number}") { 3.times { Thread.pass } } }
    ready << true
    rival.join
    2.times { await_round }

    assert_includes 150..203, caused.size
    assert_includes caused.keys, "(other)"
  end

  def test_the_default_store_has_gauges_without_a_pid
    GvlCoz::Prometheus.install(@registry = Prometheus::Client::Registry.new, interval: INTERVAL)
    app

    assert_equal([{}], await { values(:process_queued_threads).keys.then { _1 if _1.any? } })
  end

  def test_a_store_that_fails_warns_once_and_a_bad_interval_is_refused
    assert_match(/interval must be from 0.05 to 30/, assert_raises(ArgumentError) { install(interval: 0) }.message)
    _, warnings = capture_io do
      app
      install
      FileUtils.remove_entry(@folder)
      await { $stderr.string.include?("publishing") }
      sleep 4 * INTERVAL
      FileUtils.mkdir_p(@folder)
    end

    assert_match(/\Agvl_coz: publishing metrics raised Errno::ENOENT.*only once.\n\z/, warnings)
    assert_includes Thread.list.map(&:name), "gvl_coz metrics"
  end
end

class OpenTelemetryCases < MetricsCase
  def install
    require "opentelemetry-metrics-sdk"
    GvlCoz::OpenTelemetry.install(interval: INTERVAL)
    @exporter = OpenTelemetry::SDK::Metrics::Export::InMemoryMetricPullExporter.new
    ENV["OTEL_TRACES_EXPORTER"] = "none"
    OpenTelemetry::SDK.configure { |sdk| sdk.add_metric_reader(@exporter) }
    app
  end

  def points(name) = @exporter.collect.find { _1.name == "gvl_coz.#{name}" }&.data_points || []
  def threads = Thread.list.count { _1.name == "gvl_coz metrics" }

  def test_without_the_metrics_sdk_there_is_no_thread
    require "opentelemetry-metrics-api"
    GvlCoz::OpenTelemetry.install

    assert_equal 0, threads
  end

  def test_the_sdk_gets_every_figure
    install
    GvlCoz::OpenTelemetry.install
    request("a", queued: 0.3)
    beside_a_hog do
      await { points("wait_caused").any? { _1.attributes["label"] == "v2/hog" && _1.value > 0.3 } }
      %w[utilisation queued_threads].each { |name| await { points("process.#{name}").any? { _1.value > 0.8 } } }
    end
    held, waited, measured = %w[held waited measured].map { points("process.#{_1}").first.value }
    queued = points("queued").first

    assert_equal [true, true, 1], [held.between?(0.3, measured), waited > 0.3, threads]
    assert_equal({ "point" => "request", "process.pid" => Process.pid }, queued.attributes)
    assert_equal 0.5, queued.explicit_bounds[queued.bucket_counts.index(1)]
  end

  def test_the_sdk_gets_the_tuners_choice
    install
    GvlCoz.const_get(:App).tuned = { threads: 3, needed: 2, applied: 0 }

    assert_equal([3, 2, 0], %w[threads needed_threads applied].map do |name|
      await do
        points("tuner.#{name}").first
      end.value
    end)
  end

  def test_a_worker_forked_from_a_worker_sends_only_its_own_sums
    install
    request("a", queued: 0.3)
    await { points("queued").any? && points("process.measured").first.value > 0.3 }
    reader, writer = IO.pipe
    pid = fork do
      began = now
      own = await { points("process.measured").then { |all| all if all.any? { _1.attributes.value?(Process.pid) } } }
      writer.puts JSON.generate([own.map(&:attributes), points("queued"), own.last.value < now - began + 0.1])
    ensure
      exit!(0)
    end
    writer.close
    Process.wait(pid)

    assert_equal [[{ "process.pid" => pid }], [], true], JSON.parse(reader.read)
  end
end
