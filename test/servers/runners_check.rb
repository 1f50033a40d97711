# frozen_string_literal: true

require_relative "server_case"

# Solid Queue, GoodJob and Resque, and Sidekiq without Rails. None of them is told anything about gvl_coz.
class RunnersCheck < ServerCase
  JOBS = 120

  # Four queries of 15 ms each, so that the database sets the pace however busy the machine is.
  ENQUEUE = "ActiveJob.perform_all_later(Array.new(#{JOBS}) { StockJob.new(_1 + 1, 0.015) })".freeze
  TABLES = 'load "script/queue_tables.rb"'

  def path = File.join(folder, "jobs.gvlrec")
  def jobs(runner) = { "SHOP_JOBS" => runner, "SHOP_OUTPUT" => output, "RAILS_MAX_THREADS" => "6" }

  def in_bundle(*command, gems:, env: {})
    succeed("bundle", "exec", *command, env: stack.environment(gems).merge(env), chdir: Shop::Bundles::ROOT)
  end

  def shop_code(code) = ["ruby", "-e", "require './config/environment'; #{code}"]

  def prepare(runner, *code)
    in_bundle(*shop_code(code.join(";")), gems: :others_without_gem, env: jobs(runner))
  end

  def drain(runner, count)
    runner.await("#{count} jobs") { runner.log.scan(/^.*Performed StockJob/).size >= count }
    runner.stop
  end

  def assert_whole(expected, file = path)
    recording = GvlCoz::Recording.load(file)

    assert_equal [expected, []], [units(recording), recording.warnings.map(&:message)]
    recording
  end

  # Three threads that mostly wait do nearly three times what one would.
  def assert_replays(recording)
    prediction = recording.what_if(threads: 1)

    assert_includes(-0.72..-0.45, prediction.throughput.change || flunk(prediction.reason))
  end

  def test_solid_queue_under_a_flight_recording
    prepare("solid_queue", TABLES, ENQUEUE)
    drain(own(stack.app(*shop_code("SolidQueue::Supervisor.start"), gems: :others_without_gem, env: jobs("solid_queue"),
                                                                    under: recording_to(path, "--keep", "300"))), JOBS)

    assert_replays(assert_whole({ "StockJob" => JOBS }))
  end

  # Ruby loads what -r names before it loads gvl_coz.
  def test_an_app_or_a_runner_that_was_loaded_first
    job = 'class Nap; def self.perform = sleep(0.01); end; Resque::Job.new(:plain, "class" => "Nap").perform'
    { "StockJob" => ["-r./config/environment", "-e", "StockJob.perform_now(1)"], "Nap" => ["-rresque", "-e", job] }
      .each do |label, arguments|
        succeed(*recording_to(path), "ruby", "-rbundler/setup", *arguments,
                env: stack.environment(:others_without_gem).merge(jobs("solid_queue")), chdir: Shop::Bundles::ROOT)

        assert_whole({ label => 1 })
      end
  end

  def test_solid_queues_times_in_the_queue
    result = in_bundle("ruby", File.join(__dir__, "solid_queue_cases.rb"), gems: :others, env: jobs("solid_queue"))

    assert_match(/[1-9]\d* assertions, 0 failures, 0 errors/, result.out)
  end

  def test_good_job_with_the_gem_in_its_gemfile
    prepare("good_job", TABLES, ENQUEUE)
    env = jobs("good_job").merge("GVL_COZ_MODE" => "record", "GOOD_JOB_THREADS" => "3")
    drain(own(stack.app("good_job", "start", gems: :others, env:)), JOBS)

    assert_replays(assert_whole({ "StockJob" => JOBS }, Dir[File.join(output, "*.gvlrec")].first))
  end

  def test_resque_in_rails_with_the_gem_in_its_gemfile
    prepare("resque", "3.times { StockJob.perform_later(1); Resque.enqueue(TallyWorker, 1) }")
    env = jobs("resque").merge("GVL_COZ_MODE" => "record", "QUEUE" => "default", "INTERVAL" => "0")
    log = in_bundle("rake", "resque:work", gems: :others, env:).out

    assert_whole({ "StockJob" => 3, "TallyWorker" => 3 }, Dir[File.join(output, "*.gvlrec")].first)
    assert_equal 3, log.scan(/GVL: [\d.]+ms held/).size
    assert_empty Dir.glob("control-*/*.pipe", base: output)
  end

  def test_resques_children_are_in_their_workers_segments
    script = write("work.rb", <<~RUBY)
      require "resque"
      require "gvl_coz/resque"
      Resque.redis = ENV.fetch("REDIS_URL")
      GvlCoz.configure { _1.segment = _1.every = 0.5 }
      GvlCoz.config.output = ARGV.first
      class Nap
        def self.perform = sleep(0.02).then { Resque.enqueue_to(:naps, Nap) if Dir["\#{ARGV.first}/*"].size < 2 }
      end
      Resque.enqueue_to(:naps, Nap)
      Resque::Worker.new(:naps).work(0)
    RUBY
    result = succeed("bundle", "exec", "ruby", script, output,
                     env: stack.environment(:others).merge("GVL_COZ_MODE" => "continuous"))
    names = Dir.glob("segment-*", base: output)

    assert_equal [1, ""], [names.map { _1[/\d+\.gvlrec/] }.uniq.size, result.err]
    assert_match(/at job/, succeed(*EXE, "report", output).out)
  end

  def test_resque_without_rails_under_record
    script = write("work.rb", <<~RUBY)
      require "resque"
      Resque.redis = ENV.fetch("REDIS_URL")
      class Nap
        def self.perform = GvlCoz.region(:nap) { sleep 0.05 }
      end
      class Broken
        def self.perform = raise("as it should")
      end
      [Broken, *[Nap] * 60].each { |job| Resque.enqueue_to(:plain, job) }
      Resque::Worker.new(:plain).work(0)
    RUBY
    succeed(*recording_to(path), "bundle", "exec", "ruby", script, env: stack.environment(:others_without_gem))
    prediction = assert_whole({ "Nap" => 60, "Broken" => 1 }).what_if(speedup: { "region:nap" => 0.5 })

    assert_includes 0.05..1.0, prediction.throughput.change || flunk(prediction.reason)
  end

  # The jobs are there before it starts, and its capsule has copied the middleware before we can add to that.
  %i[newest oldest].each do |gems|
    define_method("test_sidekiq_without_rails_under_record_on_the_#{gems}_stack") do
      script = write("work.rb", <<~RUBY)
        class Nap
          include Sidekiq::Job
          def perform = sleep(0.01)
        end
        Sidekiq.configure_server { |config| config.default_capsule.server_middleware }
        50.times { Nap.set(queue: "plain").perform_async }
      RUBY
      runner = own(stack.app("sidekiq", "-r", script, "-q", "plain", "-t", "5", gems:, under: recording_to(path)))
      runner.await("the jobs") { runner.log.scan(/: done$/).size == 50 }
      runner.stop

      assert_whole({ "Nap" => 50 })
      assert_equal 50, runner.log.scan(/gvl=[\d.]+ms held/).size
    end
  end
end
