# frozen_string_literal: true

require "test_helper"

class RecorderSafetyTest < GvlCozTest
  WORK = <<~RUBY
    GvlCoz.start(blame: true)
    recording = GvlCoz.record do
      Array.new(3) { Thread.new { 30.times { GvlCoz.latency(:job, label: "job") { spin_for(0.001); sleep 0.001 } } } }
           .tap { beside.call }.each(&:join)
    end
    snapshot = GvlCoz.snapshot
    [recording.visits, (snapshot.totals.waited - snapshot.blame.sum(&:seconds)).round(3), recording.what_if.reason]
  RUBY

  def test_under_mn_threads_it_records_and_replay_refuses_by_name
    visits, unblamed, reason = in_own_process("beside = -> {}\n#{WORK}", env: { "RUBY_MN_THREADS" => "1" })

    assert_equal [{ "job" => 90 }, 0], [visits, unblamed]
    assert_match(/M:N threads/, reason)
  end

  def test_other_ractors_are_left_out
    visits, unblamed = in_own_process(<<~RUBY)
      beside = lambda do
        ractor = Ractor.new { 50.times { GvlCoz.latency(:other, label: "other") { Array.new(5000) { +"" } } } }
        ractor.respond_to?(:value) ? ractor.value : ractor.take
      end
      #{WORK}
    RUBY

    assert_equal [{ "job" => 90 }, 0], [visits, unblamed]
  end

  def test_no_descriptor_of_the_reply_watcher_outlives_it_or_is_used_once_it_is_the_programs
    skip "Linux only" unless RUBY_PLATFORM.include?("linux")
    during, in_child, after, still_open = in_own_process(<<~RUBY)
      sets = -> { Dir["/proc/self/fd/*"].select { File.symlink?(_1) && File.readlink(_1).include?("eventpoll") } }
      before = sets.call
      seen = []
      GvlCoz.record { seen << (sets.call - before).size << Process.wait2(fork { exit!(sets.call.size - before.size) }).last.exitstatus }
      seen << (sets.call - before).size
      files = nil
      GvlCoz.record do
        files = (sets.call - before).map { |path| IO.for_fd(File.basename(path).to_i, "r").reopen(File.open(File::NULL)) }
        100.times { IO.select(nil, nil, nil, 0.001) }
      end
      seen << files.map { |file| file.stat.chardev? }
    RUBY

    assert_equal [2, 0, 0, [true, true]], [during, in_child, after, still_open]
  end

  def test_switching_among_threads_that_start_fork_raise_and_die_loses_no_exception
    raised, rescued = in_own_process(<<~RUBY)
      raised = rescued = 0
      workers(3) { GvlCoz.latency(:job, label: "a") { GvlCoz.region(:r) { Thread.new { compute(0.05) }.join } } }
      40.times do |round|
        GvlCoz.start(blame: round.even?, allocations: round % 3 == 0)
        GvlCoz.record(keep: (0.1 if round % 4 == 0)) do
          victim = Thread.new { GvlCoz.region(:v) { sleep } rescue rescued += 1 }
          Thread.pass until victim.stop?
          victim.raise("stop").then { raised += 1 }
          Thread.new { loop { Thread.pass } }.tap { Thread.pass }.kill.join
          Process.wait(fork { GvlCoz.snapshot.to_h && exit!(0) }) if round % 5 == 0
          victim.join
        end.to_s
        GvlCoz.stop if round % 3 != 0
      end
      [raised, rescued]
    RUBY

    assert_equal [40, 40], [raised, rescued]
  end

  def test_a_signal_handler_can_dump_and_stop
    points = in_own_process(<<~RUBY)
      running = GvlCoz.start_recording(keep: 5)
      GvlCoz.progress(:job)
      kept = nil
      trap(:USR1) { kept = [running.dump, running.stop] }
      Process.kill(:USR1, $$)
      wait_until { kept }
      kept.map(&:points)
    RUBY

    assert_equal [["job"]] * 2, points
  end

  def test_a_forked_child_leaves_the_parents_recording_alone
    visits = in_own_process(<<~RUBY)
      GvlCoz.record(output: "out.gvlrec") do
        GvlCoz.progress(:parent)
        child = -> { GvlCoz.progress(:child) || exit(GvlCoz.record { GvlCoz.progress(:own) }.points == ["own"]) }
        5.times { Process.wait(fork { child.call }) }
        raise "the child failed" unless $?.success?
      end.visits
    RUBY

    assert_equal({ "parent" => 1 }, visits)
  end

  def test_gc_stress_compaction_and_dying_threads_change_nothing
    visits = in_own_process(<<~RUBY)
      GvlCoz.start(blame: true)
      GvlCoz.record do
        20.times do |round|
          threads = Array.new(5) { Thread.new { eval("->{ GvlCoz.region(:r) { spin_for(0.002); sleep } }").call } }
          wait_until { threads.all?(&:stop?) }
          GC.compact if round % 5 == 0
          threads.each(&:kill).each(&:join)
          GC.stress = round == 3
          GvlCoz.latency(:job, label: "x") { Thread.new { [round] * 2 }.join }
          GC.stress = false
        end
        GvlCoz.snapshot.to_h
      end.tap(&:to_s).visits
    RUBY

    assert_equal({ "job" => 20 }, visits)
  end

  # Ruby's stack is inconsistent while a block's variables move to the heap, and reading it then faults.
  def test_a_sample_that_lands_on_an_inconsistent_stack_is_dropped
    assert_equal({ "job" => 1 }, in_own_process(<<~RUBY))
      def escape(text) = (text =~ /a/) && 1.times { 1.times { 1.times { 1.times { proc { text } } } } }
      GvlCoz.record do
        GvlCoz.latency(:job) { (now + 1).then { |deadline| 100.times { escape("a") } while now < deadline } }
        GC.start
      end.visits
    RUBY
  end

  # A fiber's stack is small, so many samples land in its last few kilobytes.
  def test_a_sample_on_a_nearly_full_machine_stack_does_not_crash
    assert_operator in_own_process(<<~RUBY), :>, 0
      nested = 20_000.times.reduce([]) { |inner, _| [inner] }
      GC.disable # Ruby itself cannot survive an overflow inside the GC.
      overflows = 0
      overflow = -> { begin nested.join; rescue SystemStackError then overflows += 1 end }
      GvlCoz.record { (now + 0.6).then { |deadline| Fiber.new { overflow.call while now < deadline }.resume } }
      overflows
    RUBY
  end

  def test_sampling_is_refused_on_a_ruby_that_could_crash
    script = <<~RUBY
      GvlCoz.const_get(:Platform).define_singleton_method(:at_least?) { |*version| ([3, 3, 3] <=> version) != -1 }
      workers(1) { sleep(0.001) && GvlCoz.progress(:job) }
      GvlCoz.profile { sleep 1 }.warnings.select { _1.code == "sampling_unavailable" }.map(&:message)
    RUBY

    assert_match(/before 3\.3\.4/, in_own_process(script).first)
  end

  def test_a_program_whose_name_is_not_text_is_recorded
    assert_equal({ "job" => 1 }, in_own_process(<<~'RUBY', env: { "LANG" => "C.UTF-8", "LC_ALL" => nil }))
      $PROGRAM_NAME = "a\xFF.rb"
      GvlCoz.record { GvlCoz.progress(:job) }.visits
    RUBY
  end

  def test_a_large_file_is_not_copied_into_memory_until_its_results_are_asked_for
    copied, visits = in_own_process(<<~RUBY)
      zero = File.open("/dev/zero")
      recording = GvlCoz.record(output: "a.gvlrec", stacks: false) do
        GvlCoz.latency(:job) { 10_000.times { zero.pread(1, 0) } until File.size("a.gvlrec") > 5 << 20 }
      end
      File.delete("a.gvlrec")
      [ObjectSpace.each_object(String).count { _1.bytesize > 4 << 20 }, recording.visits]
    RUBY

    assert_equal [0, { "job" => 1 }], [copied, visits]
  end
end
