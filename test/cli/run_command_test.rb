# frozen_string_literal: true

require "pty"
require "test_helper"

class RunCommandTest < GvlCozTest
  WORK = <<~RUBY
    def work(seconds)
      Array.new(2) { Thread.new { loop { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.012 } } } } }
      sleep seconds
    end
  RUBY

  def run_ruby(code, *options, **, &)
    gvl_coz("run", "-o", "out.jsonl", *options, "--", RbConfig.ruby, "-e", WORK + code, **, &)
  end

  def profile = GvlCoz::Profile.load(File.join(folder, "out.jsonl"))

  def test_the_main_job_needs_no_require
    result = run_ruby("work 0; #{await_profile("out.jsonl")}", "--target", "region:db", "--speedup", "50",
                      "--until-settled", "--duration", "45")

    assert_match(/^If region:db ran in half the time, throughput at job would rise by \d+%/, result.err)
    assert_match(/^  thread \d/, result.err)
    assert_equal ["", 0], [result.out, result.status.exitstatus]
  end

  def test_streams_and_status_pass_through
    result = run_ruby("print $stdin.read.upcase; warn 'oops'; exit 7", input: "hello")

    assert_equal ["HELLO", 7], [result.out, result.status.exitstatus]
    assert_match(/\Aoops\n.*no_progress_points/m, result.err)
  end

  def test_no_gem_is_loaded_ahead_of_the_program
    probe = "work 0.5; print $LOADED_FEATURES.grep(/json|socket|etc|securerandom/).grep_v(/gvl_coz/).size"

    assert_equal "0", run_ruby(probe).out
  end

  def test_a_killed_program_leaves_a_readable_profile
    result = run_ruby(<<~RUBY)
      work 0.5
      sleep 0.1 until File.read("out.jsonl").match?(/"experiment".*"summary".*\\n/m)
      Process.kill(:KILL, $$)
    RUBY

    assert_equal 9, result.status.termsig
    assert_includes codes(profile), "unfinished"
    assert_equal 3, profile.threads.size
  end

  def test_signals_reach_the_program
    result = run_ruby("trap(:TERM) { exit 5 }; puts 'ready'; $stdout.flush; work 30") do |pid, output|
      Process.kill(:TERM, pid) if output.gets
    end

    assert_equal 5, result.status.exitstatus
  end

  def test_warmup_and_duration_bound_the_profile_and_not_the_command
    result = run_ruby("GvlCoz.progress(:boot); work 0; #{await_profile("out.jsonl")}; print 'done'",
                      "--warmup", "1.5", "--duration", "1")

    assert_equal "done", result.out
    assert_includes 0.5..1.8, profile.duration
    assert_equal ["job"], profile.points
  end

  def test_forked_and_spawned_processes_share_the_file
    run_ruby("2.times { fork { work 0.5 } }; system(RbConfig.ruby, '-e', 'GvlCoz.progress(:other)'); Process.waitall")

    assert_equal 3, profile.threads.map(&:pid).uniq.size
    assert_equal %w[job other], profile.points
  end

  def test_the_programs_own_profile_takes_over
    assert_equal '["own"]', run_ruby("print GvlCoz.profile { GvlCoz.progress(:own) }.points").out
  end

  def test_commands_that_are_missing_or_not_ruby
    missing = gvl_coz("run", "--", "no-such-command")
    foreign = gvl_coz("run", "--", "true")

    assert_equal [127, 0], [missing.status.exitstatus, foreign.status.exitstatus]
    assert_match(/nothing was profiled/, foreign.err)
    assert_empty Dir.children(folder)
  end

  def test_accents_work_under_the_c_locale
    run_ruby('GvlCoz.latency(:job) { GvlCoz.region("caf\u00e9") { 1 } }', "--target", "region:café",
             env: { "LC_ALL" => "C" })

    assert_equal ["region:café"], profile.targets
    refute_includes codes(profile), "target_never_entered"
  end

  def test_a_terminal_gets_a_progress_line_and_one_ctrl_c
    script = "#{WORK}count = 0; trap(:INT) { count += 1 }; work 0; sleep 0.1 while count.zero?; " \
             "sleep 0.5; puts \"interrupts: \#{count}\""
    command = [RbConfig.ruby, "#{ROOT}/exe/gvl_coz", "run", "--", RbConfig.ruby, "-e", script]
    PTY.spawn(UNBUNDLED.merge("TERM" => "xterm"), *command, chdir: folder) do |screen, keyboard, pid|
      shown = +""
      shown << screen.readpartial(4096) until shown.match?(/gvl_coz: \d+ s, \d+ experiments/)
      keyboard.write("\x03")
      shown << screen.readpartial(4096) until shown.include?("The profile is in")

      assert_includes shown, "interrupts: 1"
      assert_predicate Process.wait2(pid).last, :success?
    end
  end
end
