# frozen_string_literal: true

require_relative "server_case"

# Sidekiq, and apps that do not have the gem. They share the one Redis, so no other file starts a Sidekiq.
class JobsCheck < ServerCase
  ORDERS = 25

  def order(web, *runners)
    ORDERS.times { assert_equal "201", web.post("/orders").code }
    wait_until(60) { runners.sum { |runner| runner.log.scan(/: done$/).size } == 2 * ORDERS }
  end

  %i[newest oldest].each do |gems|
    define_method("test_requests_and_jobs_in_one_recording_on_the_#{gems}_stack") do
      runners = Array.new(gems == :newest ? 2 : 1) { sidekiq(gems:) }
      web = puma(gems:).ready
      await_listeners(runners.size + 1)
      path = ctl("record").first["output"]
      order(web, *runners)
      ctl("off")
      recording = GvlCoz::Recording.load(path)

      assert_equal({ "job" => 2 * ORDERS, "request" => ORDERS }, recording.visits)
      assert_equal(2 * ORDERS, runners.sum { |runner| runner.log.scan(/gvl=[\d.]+ms held, [\d.]+ms waited/).size })
      %w[ReceiptJob RestockWorker].each do |label|
        assert_equal label, recording.what_if(point: "job", label:, threads: 2).label
      end
    end
  end

  def test_record_needs_no_change_to_the_app
    web_file, job_file = %w[web jobs].map { |name| File.join(folder, "#{name}.gvlrec") }
    runner = sidekiq(gems: :without_gem, under: [*EXE, "record", "-o", job_file, "--"])
    web = puma(gems: :without_gem, workers: 2, under: [*EXE, "record", "-o", web_file, "--"]).ready
    order(web, runner)
    [web, runner].each(&:stop)

    assert_equal({ "job" => 2 * ORDERS, "request" => ORDERS }, GvlCoz::Recording.load(web_file, job_file).visits)
    assert_match(/GVL: [\d.]+ms held/, web.log)
  end

  def test_run_needs_no_change_to_the_app
    path = File.join(folder, "web.jsonl")
    web = puma(gems: :without_gem, under: [*EXE, "run", "-o", path, "--"]).ready
    load(web, 2, traffic: ["1 GET /products/7"]) until File.read(path).include?('"kind":"target"')
    web.stop
    profile = GvlCoz::Profile.load(path)

    assert_equal [["request"], ["products#show"]], [profile.points, profile.labels]
    assert_match(/^Point request: /, web.log)
  end

  def test_record_wraps_a_plain_rack_app_in_puma
    path = File.join(folder, "plain.gvlrec")
    port = Shop::Daemon.free_port
    rackup = write("config.ru", "run ->(env) { [200, {}, [env['gvl_coz.timing'].class.name.to_s]] }")
    daemon = stack.app("puma", "-C", "-", "-b", "tcp://127.0.0.1:#{port}", rackup,
                       gems: :without_gem, under: [*EXE, "record", "-o", path, "--"])
    web = own(Shop::Web.new(daemon, port, 0)).ready

    assert_equal "GvlCoz::UnitTiming", web.get("/").body
    web.stop

    assert_equal({ "request" => 1 }, GvlCoz::Recording.load(path).visits)
  end
end
