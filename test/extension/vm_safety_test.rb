# frozen_string_literal: true

require "test_helper"

# The ways in which comparable tools have crashed or hung a process.
class VmSafetyTest < GvlCozTest
  LOAD = <<~RUBY
    zero = File.new("/dev/zero")
    workers(3) { GvlCoz.latency(:job) { GvlCoz.region(:read) { zero.pread(1, 0) } } }
  RUBY

  # Only a thread with no rival has a known number of releases: a GC this slow uses up timeslices.
  def test_fibers_compaction_and_gc_stress_change_no_result
    together, alone, total = in_own_process(<<~RUBY)
      GC.auto_compact = true
      GvlCoz.start
      running = GvlCoz.start_profile
      threads = Array.new(4) do
        abandoned = proc { GvlCoz.region(:nap) { sleep 0.001; Fiber.yield 1 } }
        Thread.new { 10.times.sum { GvlCoz.latency(:job) { Fiber.new(&abandoned).resume } } }
      end
      10.times { GC.compact; GvlCoz.snapshot }
      total = threads.sum(&:value)
      running.finish
      GC.stress = true
      nap = -> { Thread.new { GvlCoz.measure { Array.new(3) { sleep 0.001; "x" * 2 }.join } } }
      together = [nap.call, nap.call].map(&:value)
      alone = nap.call.value
      GC.stress = false
      [together.map { [_1.value, _1.gc.positive?] }, [alone.releases, alone.preemptions], total]
    RUBY

    assert_equal [[["xxxxxx", true]] * 2, [3, 0], 40], [together, alone, total]
  end

  def test_children_forked_under_load_start_clean_and_never_hang
    statuses = in_own_process(<<~RUBY)
      #{LOAD}
      GvlCoz.start
      running = GvlCoz.start_profile(output: "profile.jsonl")
      sleep 0.3
      use = lambda do
        clean = GvlCoz.running? && GvlCoz.snapshot.then { _1.threads.size == 1 && _1.totals.releases < 5 }
        GvlCoz.stop
        clean && !GvlCoz.const_get(:Native).hook_installed? && GvlCoz.measure { sleep 0.001 }.releases == 1 &&
          !running.running? && GvlCoz.profile { GvlCoz.progress(:own) }.points == ["own"] && !GvlCoz.start
      end
      statuses = Array.new(30) do
        Process.wait2(fork { exit(use.call && Process.wait2(fork { exit use.call }).last.success?) }).last.exitstatus
      end
      running.stop
      statuses
    RUBY

    assert_equal [0] * 30, statuses
    assert_equal 1, File.read(File.join(folder, "profile.jsonl")).scan('"final":true').size
  end

  def test_a_daemon_starts_clean
    result = succeed(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", <<~RUBY)
      include Work
      #{LOAD}
      GvlCoz.start
      sleep 0.1
      Process.daemon(true, true)
      p [GvlCoz.snapshot.threads.size, GvlCoz.stop, GvlCoz.measure { sleep 0.001 }.releases]
    RUBY

    assert_equal "[1, nil, 1]\n", result.out
  end

  def test_a_measure_that_spans_a_fork_is_unknown_in_the_child
    assert_equal 0, in_own_process(<<~RUBY)
      timing = GvlCoz.measure { fork }
      exit!(timing.wall.nil? && !GvlCoz.const_get(:Native).hook_installed?) unless timing.value
      Process.wait2(timing.value).last.exitstatus
    RUBY
  end

  def test_every_way_of_ending_leaves_a_readable_profile
    { "exit" => 0, "exec('true')" => 0, "exit!(3)" => 3,
      "Process.kill(:INT, $$); sleep" => nil }.each do |ending, status|
      result = execute(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", <<~RUBY)
        include Work
        #{LOAD}
        GvlCoz.start
        GvlCoz.start_profile(output: "profile.jsonl")
        sleep 0.7
        wait_until { File.read("profile.jsonl").include?('"job"') }
        #{ending}
      RUBY

      assert_equal [status, (2 unless status)], [result.status.exitstatus, result.status.termsig], result
      assert_equal ["job"], GvlCoz::Profile.load(File.join(folder, "profile.jsonl")).points
    end
  end

  def test_under_m_n_threads_timers_are_right_and_experiments_refuse
    timings, warning = in_own_process(<<~RUBY, env: { "RUBY_MN_THREADS" => "1" })
      timings = Array.new(3) { Thread.new { GvlCoz.measure { spin_for(0.02); sleep 0.5 }.to_h } }.map(&:value)
      [timings, GvlCoz.profile { GvlCoz.progress(:job); sleep 0.1 }.warnings.first.to_a]
    RUBY

    assert(timings.all? do |timing|
      (0.019..0.3).cover?(timing["held"]) && (0.3..0.9).cover?(timing["blocked"])
    end, timings)
    assert_match(/unsupported_thread_mode.*M:N.*RUBY_MN_THREADS/, warning.join)
  end

  # The Ractors' threads do not sleep, since that alone can hang Ruby 3.3 and 3.4.
  def test_other_ractors_are_left_out_and_experiments_refuse
    inside, threads, timing, warning = in_own_process(<<~RUBY)
      running = GvlCoz.start_profile
      GvlCoz.start
      workers(1) { GvlCoz.latency(:job) { sleep 0.001 } }
      ractors = Array.new(2) do
        Ractor.new(Time.now + 0.8) do |stop_at|
          pass = -> { GvlCoz.latency(:job) { GvlCoz.region(:pass) { Thread.pass } } until Time.now > stop_at }
          Array.new(2) { Thread.new(&pass) }.each(&:join)
          [GvlCoz.measure { 1 }.then { [_1.value, _1.wall] }, (GvlCoz.snapshot rescue $!.class.name)]
        end
      end
      timing = GvlCoz.measure { sleep 0.1; GC.start }
      inside = ractors.map { _1.respond_to?(:value) ? _1.value : _1.take }
      [inside, GvlCoz.snapshot.threads.size, timing.to_h, running.stop.warnings.first.message]
    RUBY

    assert_equal [[[1, nil], "GvlCoz::UnsupportedError"]] * 2, inside
    assert_equal 3, threads
    assert_operator timing["gc"], :>, 0
    assert_match(/Ractor/, warning)
  end

  def test_experiments_refuse_a_fiber_scheduler_on_any_thread
    assert_match(/fiber scheduler/, in_own_process(<<~RUBY))
      hooks = %i[block unblock io_wait kernel_sleep fiber_interrupt]
      scheduler = Class.new { hooks.each { define_method(_1) { |*| true } } }
      work = -> { Fiber.set_scheduler(scheduler.new); GvlCoz.progress(:job); sleep 1 }
      GvlCoz.profile { Thread.new(&work).join }.warnings.first.message
    RUBY
  end

  def test_the_programs_own_traps_work_and_a_sampled_process_can_fork_compact_and_exec
    result = succeed(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", <<~RUBY)
      include Work
      trapped = []
      %w[URG PROF].each { |name| trap(name) { trapped << name } }
      workers(1) { Thread.new { compute(0.5) }.join; GvlCoz.progress(:job) }
      workers(1) { Thread.new { loop { compute(0.2); Thread.pass } }.tap { Thread.pass }.kill }
      GvlCoz.start_profile
      sleep 0.5
      %w[URG PROF].each { |name| Process.kill(name, $$) }
      10.times { GC.compact; Process.wait(fork { compute(5) }); compute(20) }
      exec("echo", *trapped.sort)
    RUBY

    assert_equal "PROF URG\n", result.out
  end
end
