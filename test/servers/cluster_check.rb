# frozen_string_literal: true

require_relative "server_case"

class ClusterCheck < ServerCase
  PAGES = ["1 GET /products?rows=4", "1 GET /products/7?stores=2"].freeze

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

  def test_a_new_worker_follows_the_standing_order_and_prometheus_sees_every_workers_requests
    web = puma(workers: 2, threads: 1, env: { "SHOP_FORKING" => "separately", "SHOP_METRICS" => folder }).ready
    await_listeners(2)
    first = ctl("measure").map { |status| status["pid"] }
    load_every_worker(web, 1)
    sleep 0.5
    Process.kill(:TERM, first.first)
    wait_until(90) { ctl("status").map { _1["pid"] }.then { |pids| pids.size == 2 && !pids.include?(first.first) } }
    load_every_worker(web, 1)

    assert_equal(%w[measure measure], ctl("status").map { |status| status["mode"] })
    assert_scraped(web)
  end

  def assert_scraped(web)
    port = start_prometheus(web)
    query = "/api/v1/query?#{URI.encode_www_form(query: 'sum(gvl_coz_waited_seconds_count{label=~"products.*"})')}"
    count = @daemons.last.await("a scrape") do
      JSON.parse(Net::HTTP.new("127.0.0.1", port, nil).get(query).body).dig("data", "result", 0, "value", 1)
    rescue SystemCallError, JSON::ParserError
      nil
    end

    assert_equal web.log.scan(/GVL: [\d.]+ms held/).size, Integer(count)
    refute_includes web.log, "DirectFileStore"
  end

  def start_prometheus(web)
    job = { job_name: "shop", scrape_interval: "1s", static_configs: [{ targets: ["127.0.0.1:#{web.port}"] }] }
    settings = write("prometheus.yml", JSON.generate({ scrape_configs: [job] }))
    Shop::Daemon.free_port.tap do |port|
      own(stack.spawn("prometheus", {}, Shop::Stack.program("prometheus"), "--config.file=#{settings}",
                      "--storage.tsdb.path=#{stack.folder}/series", "--web.listen-address=127.0.0.1:#{port}"))
    end
  end
end
