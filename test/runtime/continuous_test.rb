# frozen_string_literal: true

require "test_helper"

# Lane: sleeping
class ContinuousTest < GvlCozTest
  SET_UP = <<~RUBY
    GvlCoz.configure { |config| config.output = "out"; config.segment = config.every = 0.1 }
    def segments = Dir["out/segment-*"]
    def drafts = Dir["out/.segments/*.draft"]
    def recording? = !GvlCoz.const_get(:Native).recorder_status.nil?
    def header(path) = JSON.parse(File.binread(path)[/\\{"type":"header".*\\}$/])
    def scheduler(name) = GvlCoz.const_get(:Modes).instance_variable_get(:@scheduler).instance_variable_get(name)
    def ours = Thread.list.filter_map(&:name).grep(/gvl_coz/)
  RUBY

  # The next segment begins at once, and lasts.
  LONG_SEGMENT = <<~RUBY
    GvlCoz.mode = :continuous
    wait_until { recording? }
    scheduler(:@config).segment = 60
    wait_until { scheduler(:@ends_at) > now + 30 && recording? }
  RUBY

  def program(code, **) = in_own_process(SET_UP + code, **)
  def failing(code) = execute(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", "include Work\n#{SET_UP}#{code}")
  def written = Dir.glob("out/segment-*", base: folder).map { GvlCoz::Recording.load(File.join(folder, _1)) }

  def test_it_measures_and_sends_whole_segments_and_goes_on_after_other_recordings
    modes, headers, sent, names, threads = program(<<~RUBY, env: { "KAMAL_VERSION" => "abc123" })
      sent = []
      GvlCoz.config.store = ->(path) { sent << File.basename(path) }
      GvlCoz.config.duration = 0.1
      GvlCoz.mode = :continuous
      wait_until { recording? }
      GvlCoz.record(output: "own.gvlrec") { GvlCoz.snapshot }
      modes = [GvlCoz.mode, (GvlCoz.mode = :record) && GvlCoz.mode]
      wait_until { GvlCoz.mode == :continuous }
      segments.size.then { |count| wait_until { segments.size > count } }
      GvlCoz.mode = :off
      wait_until { ours.empty? }
      headers = [*segments, "own.gvlrec"].map { header(_1).values_at("release", "segment") }.uniq
      [modes, headers, sent.sort, segments.map { File.basename(_1) }, ours + Dir["out/.segments/*"]]
    RUBY

    assert_equal [%w[continuous record], [%w[abc123 scheduled], ["abc123", nil]], names, []],
                 [modes, headers, sent, threads]
    assert_empty(written.flat_map { codes(_1) } & %w[unfinished cut_off damaged_records])
  end

  def test_the_pools_wrappers_are_put_in_once_and_taken_out_with_the_mode
    assert_equal [1, 2], program(<<~RUBY)
      swaps = 0
      Thread::Queue.define_singleton_method(:method_added) { |name| swaps += 1 if name == :enq }
      GvlCoz.mode = :continuous
      wait_until { segments.size >= 2 }
      [swaps, (GvlCoz.mode = :measure) && swaps]
    RUBY
  end

  def test_one_recording_after_another_leaves_no_memory_behind
    skip "reads /proc" unless File.exist?("/proc/self/status")

    assert_operator program(<<~RUBY), :<, 8 << 20
      def resident = GvlCoz.start_recording.finish || GvlCoz.const_get(:ProcessFacts).resident_bytes
      Array.new(4) { resident }.then { _1.last - _1.first }
    RUBY
  end

  def test_a_segment_longer_than_every_is_refused_and_changes_nothing
    GvlCoz.config.segment = 400

    assert_match(/longer than every/, assert_raises(ArgumentError) { GvlCoz.mode = :continuous }.message)
    assert_equal :off, GvlCoz.mode
  ensure
    GvlCoz.config.segment = nil
  end

  def test_a_long_wait_sets_off_one_segment_that_names_the_holder
    kinds = program(<<~RUBY)
      GvlCoz.config.every = 86_400
      GvlCoz.mode = :continuous
      wait_until { scheduler(:@earlier) }
      Thread.new { loop { sleep 0.01 } }
      Thread.new do
        Thread.current.name = "hog"
        Thread.current.priority = 3
        Thread.pass
        Process.clock_gettime(1).then { |began| nil until Process.clock_gettime(1) > began + 0.4 }
      end.join
      wait_until { segments.any? }
      segments.map { header(_1)["segment"] }
    RUBY

    assert_equal ["long_wait"], kinds
    assert_match(/waited over \d+ ms for the GVL, so it shows what followed.*Before it, hog held the GVL/,
                 written.first.warnings.map(&:message).join)
  end

  def test_children_join_a_running_segment_and_otherwise_leave_no_trace
    between = program(<<~RUBY)
      def child = Process.wait2(fork { GvlCoz.progress(:job); exit!(ours.size + (recording? ? 10 : 0)) })[1].exitstatus
      GvlCoz.config.segment = GvlCoz.config.every = 60
      GvlCoz.mode = :continuous
      between = [child, Dir["out"]]
      GvlCoz.mode = :off
      GvlCoz.config.segment = GvlCoz.config.every = 0.1
      #{LONG_SEGMENT}
      3.times { child }
      between
    RUBY

    assert_equal [[1, []], { "job" => 3 }], [between, written.last.visits]
  end

  def test_a_store_that_hangs_delays_no_segment_and_no_exit_and_another_process_sends_what_was_left
    result = failing(<<~RUBY)
      GvlCoz.config.store = ->(_path) { sleep }
      GvlCoz.mode = :continuous
      wait_until { segments.size >= 2 && recording? }
      Process.kill(:KILL, fork { sleep }.tap do |pid|
        wait_until { drafts.grep(/-\#{pid}\\./).any? { File.size?(_1) } }
      end)
      Process.wait
    RUBY
    left = Dir.glob("out/.segments/*.unsent", base: folder).map { File.basename(_1, ".unsent") }
    Dir.glob("out/.segments/*.draft", base: folder) { File.utime(0, 0, File.join(folder, _1)) }

    assert_equal [true, "", 2], [result.status.success?, result.err, left.map { _1[/\d+\.gvlrec/] }.uniq.size]
    assert_empty left.select { |name| File.size?(File.join(folder, "out", name)) } - program(<<~RUBY)
      sent = []
      GvlCoz.config.store = ->(path) { sent << File.basename(path) }
      GvlCoz.config.every = 86_400
      GvlCoz.mode = :continuous
      wait_until { Dir["out/.segments/*"].empty? }
      sent
    RUBY
  end

  def test_a_disk_that_takes_nothing_warns_once_and_segments_come_again_once_it_does
    result = failing(<<~RUBY)
      File.write("out", "in the way")
      said = Thread::Queue.new
      Warning.define_singleton_method(:warn) { |text, **| said << text }
      GvlCoz.mode = :continuous
      print said.pop
      Process.setrlimit(:FSIZE, 10, Process::RLIM_INFINITY)
      File.delete("out")
      wait_until { File.exist?("out") }.then { sleep 0.25 }
      Process.setrlimit(:FSIZE, Process::RLIM_INFINITY)
      wait_until { segments.any? }
      print said.pop until said.empty?
    RUBY

    assert_predicate result.status, :success?, result.to_s
    assert_match(/\Agvl_coz: cannot write a segment: cannot make[^\n]*\n\z/, result.out)
  end
end
