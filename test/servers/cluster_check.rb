# frozen_string_literal: true

require_relative "server_case"

class ClusterCheck < ServerCase
  PAGES = ["1 GET /products?rows=4", "1 GET /products/7?stores=2"].freeze
  GRAFANA = { "$job" => "shop", "$instance" => ".*", "$__rate_interval" => "1m" }.freeze

  # Apart from the master, which has the app only if it was preloaded.
  def workers(statuses) = statuses.select { |status| status["program"].include?("cluster worker") }

  def load_every_worker(web, seconds) = load(web, seconds, traffic: PAGES, keep_alive: false)

  { "preload" => 3, "separately" => 2, "fork_worker" => 2 }.each do |forking, listeners|
    define_method("test_workers_started_#{forking}_experiment_in_step") do
      web = puma(workers: 2, threads: 1, env: { "SHOP_FORKING" => forking }).ready
      await_listeners(listeners)
      statuses = ctl("experiment", "--target", "event:sql.active_record", "--duration", "100")
      path = statuses.first["output"]
      load_every_worker(web, 2) until shared_experiments(path).any? { |one, _other| one["kind"] == "target" }

      assert_equal(["off"] * listeners, ctl("off").map { |status| status["mode"] })
      assert_match(/GVL: delayed [\d.]+ms by an experiment/, web.log)
      assert_equal workers(statuses).map { _1["pid"] }, GvlCoz::Profile.load(path).threads.map(&:pid).uniq.sort
      assert_no_worker_delayed_alone(path)
    end
  end

  def shared_experiments(path)
    text = File.read(path)[/.*\n/m].to_s
    all = text.lines.map { |line| JSON.parse(line) }.select { |each| each["type"] == "experiment" && each["crew"] }
    all.group_by { |each| each.values_at("crew", "round", "kind", "target") }.values
       .select { |same| same.uniq { |each| each["run"] }.size == 2 }
  end

  def assert_no_worker_delayed_alone(path)
    delayed = records(path, "experiment").select { |each| each["speedup"].positive? }
    leaders = delayed.reject { |each| each["crew"] }.map { |each| each["run"] }.uniq

    assert_operator leaders.size, :<=, 1
    assert_equal 1, delayed.filter_map { |each| each["crew"] }.uniq.size
  end

  def test_a_new_worker_follows_the_standing_order_and_prometheus_sees_every_worker
    env = { "SHOP_FORKING" => "separately", "SHOP_METRICS" => folder, "SHOP_METRICS_INTERVAL" => "0.2" }
    web = puma(workers: 2, threads: 2, env:).ready
    start_prometheus(web)
    await_listeners(2)
    first = ctl("measure").map { |status| status["pid"] }
    load_every_worker(web, 1)
    await_gauges(first)
    Process.kill(:TERM, first.first)
    wait_until(90) { ctl("status").map { _1["pid"] }.then { |pids| pids.size == 2 && !pids.include?(first.first) } }
    await_gauges(ctl("status").map { _1["pid"] })

    assert_equal(%w[measure measure], ctl("status").map { |status| status["mode"] })
    assert_every_panel_has_data(web)
    assert_scraped(web)
  end

  def await_gauges(pids)
    @prometheus.await("gauges of #{pids} alone") do
      query("gvl_coz_process_utilisation_ratio").map { Integer(_1.dig("metric", "pid")) }.sort == pids.sort
    end
  end

  def assert_every_panel_has_data(web)
    panels = JSON.parse(File.read(File.join(ROOT, "monitoring/dashboard.json"))).fetch("panels")
    queries = panels.flat_map { _1["targets"] }.map { _1["expr"].gsub(/\$\w+/) { |name| GRAFANA.fetch(name) } }

    assert_operator queries.size, :>=, 10
    queries.each do |text|
      @prometheus.await("data from #{text}", limit: 20) do
        next true if values(text).any?(&:positive?)

        web.get("/products/7", "X-Request-Start" => "t=#{format("%.3f", Time.now.to_f - 0.02)}")
        load_every_worker(web, 1).then { false }
      end
    end
  end

  def assert_scraped(web)
    count = 'sum(gvl_coz_waited_seconds_count{label=~"products.*"})'
    @prometheus.await("every request") { values(count) == [web.log.scan(/GVL: [\d.]+ms held/).size] }
    counters = %w[process_measured process_held process_waited wait_caused].map { "gvl_coz_#{_1}_seconds_total" }

    counters.each { |name| assert_equal [0], values("sum(resets(#{name}[5m]))") }
    File.read(File.join(ROOT, "monitoring/alerts.yml")).scan(/gvl_coz_\w+/).uniq.each { refute_empty query(_1), _1 }
    refute_match(/DirectFileStore|gvl_coz: /, web.log)
  end

  # Prometheus spells out NaN and +Inf, which count as 0 here.
  def values(text) = query(text).map { |series| series.dig("value", 1).to_f }

  def query(text)
    answer = Net::HTTP.new("127.0.0.1", @port, nil).get("/api/v1/query?#{URI.encode_www_form(query: text)}")

    refute_includes %w[400 422], answer.code, answer.body
    answer.code == "200" ? JSON.parse(answer.body).dig("data", "result") : []
  rescue Errno::ECONNREFUSED
    []
  end

  def start_prometheus(web)
    job = { job_name: "shop", scrape_interval: "1s", static_configs: [{ targets: ["127.0.0.1:#{web.port}"] }] }
    settings = write("prometheus.yml", JSON.generate({ scrape_configs: [job] }))
    @port = Shop::Daemon.free_port
    @prometheus = own(stack.spawn("prometheus", {}, Shop::Stack.program("prometheus"), "--config.file=#{settings}",
                                  "--storage.tsdb.path=#{stack.folder}/series",
                                  "--web.listen-address=127.0.0.1:#{@port}"))
  end
end
