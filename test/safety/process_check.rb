# frozen_string_literal: true

require_relative "helper"

# What has crashed, hung or bloated a process under comparable tools, in each mode.
class ProcessCheck < SafetyCheck
  LOAD = <<~RUBY
    zero = File.new("/dev/zero")
    workers(2) { GvlCoz.latency(:job) { GvlCoz.region(:read) { 20.times { zero.pread(1, 0) }; sleep 0.001 } } }
  RUBY

  in_each_mode :blocks_that_raise_leak_nothing do |mode|
    growth, hooked = in_mode(mode, <<~RUBY)
      fail_once = -> { GvlCoz.measure { GvlCoz.latency(:job) { GvlCoz.region(:r) { raise "no" } } } rescue nil }
      20_000.times { fail_once.call }
      before = resident_megabytes
      80_000.times { fail_once.call }
      growth = resident_megabytes - before
      GvlCoz.mode = :off
      [growth, GvlCoz.const_get(:Native).hook_installed?]
    RUBY

    assert_operator growth, :<, mode == :measure ? 5 : 80 # The others fill buffers, which are bounded.
    refute hooked
  end

  in_each_mode :switching_among_waiters_keeps_their_count_sound do |mode|
    assert_empty in_mode(mode, <<~RUBY).grep_v(0..6)
      workers(4) { Thread.pass }
      Array.new(10) do
        GvlCoz.mode = :off
        GvlCoz.mode = #{mode.inspect}
        Array.new(5) { GvlCoz.start; GvlCoz.snapshot.waiting_threads.tap { GvlCoz.stop } }
      end.flatten
    RUBY
  end

  in_each_mode :fibers_compaction_and_gc_stress_change_no_result do |mode|
    assert_equal [40, %w[0 1], true], in_mode(mode, <<~RUBY)
      GC.auto_compact = true
      threads = Array.new(4) do
        abandoned = proc { GvlCoz.region(:nap) { sleep 0.001; Fiber.yield 1 } }
        Thread.new { 10.times.sum { GvlCoz.latency(:job) { Fiber.new(&abandoned).resume } } }
      end
      3.times { GC.compact; Thread.pass }
      total = threads.sum(&:value)
      GC.stress = 1 # Minor collections: one is due whenever a thread resumes.
      texts = Array.new(2) { |number| Thread.new { GvlCoz.latency(:job) { sleep 0.001; number.to_s } } }.map(&:value)
      GC.stress = false
      GC.compact
      [total, texts, findings.to_h[:threads].size >= 7]
    RUBY
  end

  # The timers' own test has 100,000 of them.
  in_each_mode :short_threads_stay_separate_in_bounded_memory, %i[record experiment] do |mode|
    growth, naps = in_mode(mode, <<~RUBY)
      churn = ->(count) { (count / 20).times { Array.new(20) { Thread.new { nil } }.each(&:join) } }
      churn.call(2000)
      before = resident_megabytes
      churn.call(98_000)
      growth = resident_megabytes - before
      GvlCoz.start
      threads = Array.new(4) { |naps| background("naps \#{naps}") { naps.times { sleep 0.001 } }.join }
      naps = threads.map { GvlCoz.thread_stats(_1) }.map { [_1.name, _1.releases - _1.preemptions] }
      [growth, naps]
    RUBY

    assert_operator growth, :<, 15
    assert_equal(Array.new(4) { ["naps #{_1}", _1 + 1] }, naps)
  end

  in_each_mode :children_and_daemons_start_clean_and_never_hang do |mode|
    answers, parents_units = in_mode(mode, <<~RUBY)
      #{LOAD}
      10.times { GvlCoz.progress(:parent) }
      clean = -> { GvlCoz.mode == #{mode.inspect} && GvlCoz.measure { sleep 0.001 }.measured? }
      answers = Array.new(4) do |number|
        IO.pipe do |reader, writer|
          Process.detach(fork do
            Process.daemon(true, true) if number.odd?
            writer.print(clean.call && Process.wait2(fork { exit clean.call }).last.success?)
          end)
          writer.close
          reader.read
        end
      end
      found = findings
      [answers, found.is_a?(GvlCoz::Recording) ? found.visits["parent"] : found.threads.count { _1.name == "main" }]
    RUBY

    assert_equal ["true"] * 4, answers
    assert_equal 10, parents_units if mode == :record
  end

  def test_a_child_can_start_whatever_its_parent_has_just_stopped
    assert_equal [true], in_mode(:off, <<~RUBY)
      #{LOAD}
      Array.new(100) do
        GvlCoz.measure { Thread.pass }
        Process.wait2(fork { exit!(GvlCoz.measure { 1 }.measured?) }).last.success?
      end.uniq - [GvlCoz.const_get(:Native).hook_installed?]
    RUBY
  end

  in_each_mode :every_way_of_ending_is_clean do |mode|
    { "exit" => [0, nil], "exec('true')" => [0, nil], "Process.kill(:INT, $$); sleep" => [nil, 2] }.each do |last, how|
      result = execute(*ruby_command("-rgvl_coz", "-r#{ROOT}/test/support/work"), "-e", script(mode, <<~RUBY))
        include Work
        #{LOAD}
        print path = GvlCoz.mode_output
        $stdout.flush
        path ? wait_until(50) { File.binread(path).match?(/"job"/n) } : sleep(0.01)
        #{last}
      RUBY

      assert_equal how, [result.status.exitstatus, result.status.termsig], result
      assert_predicate gvl_coz("report", result.out).status, :success? unless mode == :measure
    end
  end

  in_each_mode :system_calls_are_not_cut_short, %i[record experiment] do |mode|
    assert_equal [true], in_mode(mode, <<~RUBY)
      require "socket"
      #{LOAD}
      near, far = UNIXSocket.pair
      Array.new(200) do
        compute(0.3)
        began = now
        waited = [IO.select([near], nil, nil, 0.0005), near.wait_readable(0.0005), sleep(0.0005)]
        waited.first(2).none? && now - began >= 0.0015 && far.syswrite("a") == 1 && near.sysread(1) == "a"
      end.uniq
    RUBY
  end

  # Only Ruby 3.3 releases the GVL to write it.
  def test_a_heap_dump_that_switches_threads_never_deadlocks
    assert_equal "dumped", in_mode(:measure, <<~RUBY)
      require "objspace"
      600.times { Thread.new { sleep } }
      workers(1) { Thread.new { nil }.join }
      File.open(File::NULL, "w") { ObjectSpace.dump_all(output: _1) }
      "dumped"
    RUBY
  end

  def test_timers_under_a_fiber_scheduler_still_see_the_thread
    releases, gc = in_mode(:measure, <<~RUBY)
      hooks = %i[block unblock io_wait kernel_sleep fiber_interrupt]
      Fiber.set_scheduler(Class.new { hooks.each { define_method(_1) { |*| true } } }.new)
      timing = Fiber.new { GvlCoz.measure { sleep 1; GC.start; Fiber.blocking { sleep 0.001 } } }.resume
      [timing.releases - timing.preemptions, timing.gc]
    RUBY

    assert_equal 1, releases
    assert_operator gc, :>, 0
  end

  def test_a_recording_under_a_fiber_scheduler_says_that_replay_does_not_cover_it
    assert_equal [{ "job" => 50 }, "inconclusive"], in_mode(:off, <<~RUBY)
      hooks = %i[block unblock io_wait kernel_sleep fiber_interrupt]
      Fiber.set_scheduler(Class.new { hooks.each { define_method(_1) { |*| true } } }.new)
      recording = GvlCoz.record { 50.times { Fiber.new { GvlCoz.latency(:job) { sleep 1 } }.resume } }
      prediction = recording.what_if(threads: 2)
      [recording.visits, (prediction.verdict if prediction.reason.include?("fiber scheduler"))]
    RUBY
  end

  def test_the_sampler_stops_beside_another_ractor_and_says_so
    assert_equal [true, true, false], in_mode(:off, <<~RUBY)
      finish = ->(ractor) { ractor.respond_to?(:value) ? ractor.value : ractor.take }
      stopped = ->(recording) { recording.warnings.any? { _1.message.include?("second Ractor") } }
      during = GvlCoz.record { finish.call(Ractor.new { 1 }) }
      waiting = Ractor.new { Ractor.receive }
      before = GvlCoz.record { nil }
      finish.call(waiting << 1)
      wait_until { Ractor.count == 1 }
      sleep 0.1
      [during, before, GvlCoz.record { nil }].map(&stopped)
    RUBY
  end

  def test_a_recording_ends_at_its_size_limit_and_says_so
    assert_includes in_mode(:off, <<~RUBY), "recording_full"
      require "gvl_coz/formats/recording/writer"
      output = GvlCoz.const_get(:RecordingFile)::Writer
      output.send(:remove_const, :LARGEST).then { output::LARGEST = 100_000 }
      running = GvlCoz.start_recording
      wait_until(100) { 1000.times { GvlCoz.progress(:job) } && !running.running? }
      running.stop.warnings.map(&:code)
    RUBY
  end

  def test_a_profile_ends_at_its_size_limit_and_says_so
    assert_includes in_mode(:off, <<~RUBY), "profile_full"
      require "gvl_coz/formats/profile/writer"
      log = GvlCoz.const_get(:ProfileFile)::Writer
      log.send(:remove_const, :MAX_KEPT_BYTES).then { log::MAX_KEPT_BYTES = 2000 }
      #{LOAD}
      running = GvlCoz.start_profile
      wait_until(100) { !running.running? }
      running.stop.warnings.map(&:code)
    RUBY
  end
end
