# frozen_string_literal: true

require "test_helper"

# However a process ends, its work is in the file, its pipe is gone, and it ends as it asked to.
class EndingsTest < GvlCozTest
  ENDINGS = ["exit!(3)", "Kernel.exit!(3)", "Process.exit!(3)", "exec('exit 3')", "Kernel.exec('sh', '-c', 'exit 3')",
             "Process.exec({ 'A' => '3' }, 'exit $A', in: :close)", "Thread.new { exit!(3) }.join",
             "trap(:USR1) { exit!(3) } && Process.kill(:USR1, $$) && sleep",
             "Thread.handle_interrupt(Object => :never) { exit!(3) }"].freeze

  CHILDREN = ENDINGS.map { |ending| "Process.wait2(fork { GvlCoz.progress(:job); #{ending} }).last.exitstatus" }
                    .join(", ").then { |list| "[#{list}]" }
  CONTROL = 'GvlCoz::Middleware.new(nil, control: true, output: "out")'

  def run_program(command, code) = gvl_coz(command, "-o", "file", "--", RbConfig.ruby, "-e", code)
  def recording = GvlCoz::Recording.load(File.join(folder, "file"))
  def pipes = Dir.glob("out/*/*.pipe*", base: folder)

  def test_a_recording_has_the_work_of_children_that_run_no_exit_handler
    result = run_program("record", "File.write('statuses', #{CHILDREN}.join)")

    assert_equal "3" * ENDINGS.size, File.read(File.join(folder, "statuses")), result.to_s
    assert_equal({ "job" => ENDINGS.size }, recording.visits)
    refute_includes codes(recording), "unfinished"
  end

  def test_a_profile_has_their_work_too
    run_program("run", CHILDREN)
    summaries = records_in(File.join(folder, "file")).select { |record| record["final"] }

    assert_equal(ENDINGS.size, summaries.sum { |summary| summary["visits"].fetch("job", 0) })
  end

  def test_the_work_before_and_after_becoming_a_daemon_is_kept
    code = "GvlCoz.progress(:before); Process.daemon(true, true); GvlCoz.progress(:after); exit!"
    succeed(*ruby_command("-rgvl_coz"), "-e", "GvlCoz.config.output = 'out'; GvlCoz.mode = :record; #{code}")

    assert_equal({ "before" => 1, "after" => 1 }, GvlCoz::Recording.load(Dir["#{folder}/out/*.gvlrec"]).visits)
  end

  def test_the_programs_own_recording_is_completed
    execute(*ruby_command("-rgvl_coz"), "-e", "GvlCoz.record(output: 'file') { GvlCoz.progress(:job); exit! }")

    assert_equal [{ "job" => 1 }, []], [recording.visits, codes(recording)]
  end

  def test_all_goes_on_after_an_ending_that_fails
    result = run_program("record", <<~RUBY)
      #{CONTROL}
      [-> { exec("/no/such/program") }, -> { exit!("soon") }].each do |ending|
        GvlCoz.progress(:job)
        ending.call
      rescue Errno::ENOENT, TypeError => e
        puts e.class, Dir["out/*/*.pipe"].size
      end
      GvlCoz.progress(:job)
    RUBY

    assert_equal %w[Errno::ENOENT 1 TypeError 1], result.out.split.first(4)
    assert_equal({ "job" => 3 }, recording.visits)
  end

  def test_no_child_leaves_a_pipe_or_hangs_with_interrupts_masked
    statuses = in_own_process(<<~RUBY, limit: 30)
      #{CONTROL}
      masked = Thread.handle_interrupt(Object => :never) { fork { exit(3) } }
      [Process.wait2(masked).last.exitstatus, *#{CHILDREN}]
    RUBY

    assert_equal [[3], []], [statuses.uniq, pipes]
  end

  def test_a_disk_that_takes_nothing_does_not_hold_up_the_end_for_long
    File.mkfifo(stuck = File.join(folder, "stuck"))
    File.open(stuck, File::RDWR) do |pipe|
      nil until pipe.write_nonblock("x" * 4096, exception: false) == :wait_writable
      result = execute(*ruby_command("-rgvl_coz"), "-e", "GvlCoz.record(output: 'stuck') { exit!(3) }", limit: 9)

      assert_equal 3, result.status.exitstatus
    end
  end

  def test_rubys_methods_are_left_alone_until_there_is_a_file_and_then_keep_their_visibility
    before, after = in_own_process(<<~RUBY)
      look = -> { [method(:exit!).source_location.nil?, respond_to?(:exit!), respond_to?(:exec), Kernel.respond_to?(:exec)] }
      GvlCoz.record { GvlCoz.mode = :measure }
      [look.call, GvlCoz.record(output: "file") {}.then { look.call }]
    RUBY

    assert_equal [[true, false, false, true], [false, false, false, true]], [before, after]
  end
end
