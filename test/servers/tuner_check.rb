# frozen_string_literal: true

require_relative "server_case"

# The tuner in real servers, with a tick of 50 ms. Its judgement is tested in test/integrations/tuning/.
class TunerCheck < ServerCase
  APP = File.join(FIXTURES, "tuner")
  SHRUNK = /tuner in \d+: [1-6] threads?, from \d+: (the GVL is full|trying fewer)/
  RESTORED = "back to the server's own count"

  def time_limit = 60
  def settings = { "TUNED" => folder, "SHOP_OUTPUT" => output }

  def tuned_puma(*options, workers: 0, **more)
    port = Shop::Daemon.free_port
    config = write("puma.rb", "threads 8, 8\nworkers #{workers}\nbind 'tcp://127.0.0.1:#{port}'\n#{options.join("\n")}")
    own(Shop::Web.new(stack.app("puma", "-C", config, "#{APP}/config.ru", env: settings, **more), port, workers)).ready
  end

  # In a database of Redis that no other test uses.
  def tuned_sidekiq(**)
    env = { **settings, "GVL_COZ_TUNE" => "apply", "REDIS_URL" => "#{stack.redis_url}/7" }
    own(stack.app("sidekiq", "-c", "8", "-t", "20", "-r", "#{APP}/jobs.rb", env:, **))
  end

  # Every request that is sent while the block runs must be answered.
  def under_load(web)
    done = false
    clients = Array.new(16) { Thread.new { [].tap { |codes| codes << web.get("/").code until done } } }
    yield
    done = true

    assert_equal ["200"], clients.flat_map(&:value).uniq
  ensure
    done = true
  end

  def await_threads(web, counts)
    web.daemon.await("#{counts} threads") { counts.cover?(web.get("/threads").body.to_i) }
  end

  def beside(runner) = runner.log.scan(/^job \d+ beside (\d+)$/).last(30).flatten.map(&:to_i).max
  def await_beside(runner, counts) = runner.await("#{counts} jobs at once") { counts.cover?(beside(runner)) }

  def test_puma_shrinks_under_load_and_has_its_count_again_whenever_the_tuner_stops
    %w[wait few].each { |name| write(name, "") }
    web = tuned_puma
    stops = { "tune is off" => -> { web.get("/tune?off") }, "the mode is off" => -> { ctl("off") },
              "the tuner has stopped" => -> { write("fault", "") } }
    under_load(web) do
      stops.each do |reason, stop|
        ctl("measure") if reason.include?("stopped")
        web.get("/tune?apply")
        await_threads(web, 1..2)
        stop.call
        await_log(web, "#{RESTORED}: #{reason}")
        await_threads(web, 8..8)
      end
    end

    assert_equal 1, web.log.scan("a planted fault").size
  end

  def test_each_worker_tunes_itself_and_grows_when_the_work_waits
    web = tuned_puma("preload_app!", workers: 2)
    under_load(web) do
      web.daemon.await("both workers") { web.log.scan(/tuner in (\d+): \d threads?, from 8/).uniq.size == 2 }
      write("wait", "")
      await_log(web, /8 threads, from \d: the work waits/)
    end

    refute_includes web.log, "tuner in #{web.daemon.pid}:"
  end

  def test_a_worker_that_forks_the_others_tunes_its_new_pool
    %w[wait few].each { |name| write(name, "") }
    web = tuned_puma("fork_worker 0", workers: 2)
    first = "tuner in #{web.log[/Worker 0 \(PID: (\d+)/, 1]}: "
    under_load(web) do
      await_log(web, "#{first}2 threads, from 3")
      Process.kill(:URG, web.daemon.pid)
      await_log(web, /#{first}#{RESTORED}: the settings or the server changed.*#{first}2 threads, from 3/m)
    end
  end

  def test_an_old_puma_advises_and_says_so
    web = tuned_puma(gems: :oldest)
    under_load(web) { await_log(web, /advises \d threads?: /) }

    assert_match(/Puma 6\S+ cannot be resized, which takes 8.2; advising a count from 1 to 8/, web.log)
    assert_equal "8", web.get("/threads").body
  end

  def test_rails_stays_within_its_connections
    web = puma(threads: 3, env: { "GVL_COZ_MODE" => "measure", "GVL_COZ_TUNE" => "apply",
                                  "DATABASE_URL" => "#{stack.database_url}?pool=2" }).ready
    web.get("/products/7")

    assert await_log(web, /keeping a count from 1 to 2.*: 2 threads, from 3: that is nearer/m)
  end

  %i[newest oldest].each do |gems|
    define_method("test_the_#{gems}_sidekiq_loses_no_job_and_quiets_at_once_with_threads_held_back") do
      runner = tuned_sidekiq(gems:)
      await_log(runner, SHRUNK)
      write("wait", "")
      await_log(runner, /8 threads, from/)
      await_beside(runner, 8..8)
      write("few", "")
      await_beside(runner, 1..2)
      Process.kill(:TSTP, runner.pid)
      left = runner.await("quiet", limit: 5) { runner.log[/every thread has ended, leaving (.*)\./, 1] }

      assert_whole_chains(runner.log.scan(/^job (\d+)/).flatten.map(&:to_i), left.split.map(&:to_i))
      assert_predicate runner.stop, :success?
    end
  end

  def test_sidekiq_runs_only_its_count_until_a_fault
    %w[wait few].each { |name| write(name, "") }
    runner = tuned_sidekiq
    await_log(runner, /2 threads, from 3/)
    await_beside(runner, 2..2)
    write("fault", "")
    await_beside(runner, 8..8)

    assert_includes runner.log, "#{RESTORED}: the tuner has stopped"
  end

  def test_sidekiq_with_several_capsules_advises_and_says_so
    write("capsules", "")

    assert await_log(tuned_sidekiq, /several capsules.*advising a count from 1 to 9/)
  end

  private

  # Each chain ran every job once, up to one that is still in the queue.
  def assert_whole_chains(ran, left)
    assert_equal 16, left.size
    assert_equal left.flat_map { |last| (last % 16).step(last - 1, 16).to_a }.sort, ran.sort
  end
end
