# frozen_string_literal: true

require_relative "server_case"

# Web servers that fork again, restart in place, or take a body before they write it.
class WebCheck < ServerCase
  # It answers with its pid. Each finished unit waits for a file, which the test makes once it has the answer.
  RACKUP = <<~RUBY
    GvlCoz.on_unit { sleep 0.01 until File.exist?(ENV["ANSWERED"]) } if ENV["ANSWERED"]
    require "gvl_coz" if ENV["SHOP_OUTPUT"]
    use GvlCoz::Middleware, control: true, output: ENV["SHOP_OUTPUT"] if ENV["SHOP_OUTPUT"]
    run ->(_env) { [200, {}, [Process.pid.to_s]] }
  RUBY

  def path = File.join(folder, "web.gvlrec")
  def rackup = write("config.ru", RACKUP)
  def ask(web, count, page = "/") = Array.new(count) { web.get(page).tap { assert_equal "200", _1.code }.body }

  def plain_puma(*options, workers: 0, **settings)
    port = Shop::Daemon.free_port
    config = write("puma.rb", "preload_app! false\nworkers #{workers}\nbind 'tcp://127.0.0.1:#{port}'\n")
    daemon = stack.app("puma", "-C", config, *options, rackup, **settings)
    own(Shop::Web.new(daemon, port, workers)).ready
  end

  def plain_pitchfork(**) = own(stack.pitchfork(rackup, **)).ready

  def assert_whole(requests, file = path)
    recording = GvlCoz::Recording.load(file)

    assert_equal [{ "request" => requests }, []], [recording.visits, recording.warnings.map(&:message)]
    recording
  end

  def restart(web)
    boots = -> { web.log.scan(/Use Ctrl-C to stop|Worker \d+ .*booted/).size }
    before = boots.call
    Process.kill(:USR2, web.daemon.pid)
    web.daemon.await("the restart") { boots.call >= 2 * before }
  end

  { "puma" => :without_gem, "pitchfork" => :others_without_gem }.each do |server, gems|
    define_method("test_#{server}_writes_the_response_before_the_unit_ends") do
      answered = File.join(folder, "answered")
      web = send("plain_#{server}", gems:, env: { "ANSWERED" => answered }, under: recording_to(path))
      ask(web, 1)
      File.write(answered, "")
      web.stop

      assert_whole(1)
    end
  end

  def test_puma_restarts_in_place_under_record
    web = plain_puma(gems: :without_gem, under: recording_to(path))
    ask(web, 30)
    restart(web)
    ask(web, 30)
    web.stop

    assert_whole(60)
  end

  { "alone" => 0, "with_workers_that_load_the_app" => 1 }.each do |name, workers|
    define_method("test_puma_#{name}_goes_on_recording_after_a_restart_in_place_but_not_after_a_fresh_start") do
      settings = { workers:, env: { "SHOP_OUTPUT" => output } }
      web = plain_puma(**settings)
      file = ctl("record").first["output"]
      ask(web, 30)
      restart(web)
      ask(web, 30)
      web.stop
      assert_whole(60, file)
      plain_puma(**settings)

      assert_equal(["off"], ctl("status").map { |status| status["mode"] })
    end
  end

  def test_pumas_fork_worker_gives_no_false_warning
    web = plain_puma("--fork-worker=0", workers: 2, gems: :without_gem, under: recording_to(path))
    ask(web, 30)
    Process.kill(:URG, Integer(web.log[/Master PID: (\d+)/, 1]))
    web.daemon.await("a worker forked again") { web.log.scan(/Worker \d+ .*booted/).size >= 3 }
    ask(web, 30)
    web.stop

    assert_whole(60)
  end

  def test_pitchfork_forks_the_shop_again_and_every_request_is_recorded
    web = own(stack.pitchfork(gems: :others_without_gem, under: recording_to(path))).ready
    ask(web, 50, "/products/7")
    await_log(web, /gen=1.*worker=\d.* ready|worker=\d.* gen=1.* ready/)
    ask(web, 50, "/products/7")
    web.stop

    assert_equal({ "products#show" => 100 }, units(assert_whole(100)))
  end
end
