# frozen_string_literal: true

require_relative "helper"

# What differs between Rubies and between systems.
class PlatformCheck < SafetyCheck
  # Compiled code notes its line only when it calls something, so every sample in the loop would say line 2.
  HOT = "def hot\n  Process.pid\n  step = 0\n  step += 1 while step < 30_000\nend\n"

  %w[yjit zjit].each do |jit|
    define_method(:"test_#{jit}_charges_no_time_to_a_stale_line") do
      skip "this Ruby has no #{jit}" unless RubyVM.const_defined?(jit.upcase)
      lines = in_own_process(<<~RUBY, "--#{jit}", "--#{jit}-call-threshold=2", "-r#{write("hot.rb", HOT)}")
        100.times { hot }
        track = GvlCoz.record { repeat_for(0.3) { hot } }.send(:results).tracks.first
        tops = track.timeline.enum_for(:each_sample, track.start, track.finish).map { track.stacks.backtrace(_3).first }
        tops.filter_map { |name, _path, line| line.to_i if name == "Object#hot" }
      RUBY

      refute_empty lines
      refute_includes lines, 2
    end
  end

  # If the queue is first in, first out, the other thread has a turn during every write.
  def test_replay_knows_whether_this_ruby_lets_a_thread_jump_the_queue
    jumps, expected = in_own_process(<<~RUBY)
      require "gvl_coz/support/ruby_versions"
      turns = 0
      Thread.new { loop { Thread.pass.then { turns += 1 } } }
      Thread.pass until turns.positive?
      null = File.open(File::NULL, "w")
      [300.times.count { turns == (null.syswrite("x") && turns) }, GvlCoz.const_get(:RubyVersions).jumps_queue?(RUBY_VERSION)]
    RUBY

    assert_equal expected, jumps.positive?
  end

  def test_a_quota_on_a_cgroup_above_the_process_limits_the_replay
    under_quota(0.25) do |join|
      cores, throughput = in_own_process(<<~RUBY)
        File.write(#{join.dump}, Process.pid)
        cpu = -> { Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) }
        compute = -> { (cpu.call + 0.002).then { |enough| nil until cpu.call > enough } }
        GvlCoz.record(output: "quota.gvlrec") { 100.times { GvlCoz.latency(:job) { compute.call || sleep(0.012) } } }
        File.write(#{File.expand_path("../../../cgroup.procs", join).dump}, Process.pid)
        prediction = GvlCoz::Recording.load("quota.gvlrec").what_if(threads: 32)
        [prediction.recorded.fetch(:cores), prediction.throughput.then { _1.change && _1.baseline * (1 + _1.change) }]
      RUBY

      assert_in_delta 0.25, cores
      # A quarter of a core is 125 units a second, and a whole one 500. Other programs on the cores lower the
      # answer or withhold it, so the exact figures are tested in replay/quota_test.rb.
      assert_includes 40..140, throughput if throughput
    end
  end

  # The wall clock stands in for the clock that only macOS has.
  def test_samplys_markers_are_on_mach_time_where_there_is_one
    skip "this system has the real one" if Process.const_defined?(:CLOCK_UPTIME_RAW)
    mach_time = write("mach_time.rb", "Process::CLOCK_UPTIME_RAW = Process::CLOCK_REALTIME")
    began = Time.now.to_r * 1e9
    succeed(RbConfig.ruby, "-r#{mach_time}", "#{ROOT}/exe/gvl_coz", "record", "--samply", "--", RbConfig.ruby, "-e",
            "Array.new(2) { Thread.new { 50.times { Thread.pass } } }.each(&:join)")
    lines = Dir.glob("**/marker-*.txt", base: folder).flat_map { File.readlines(File.join(folder, _1)) }
    times = lines.flat_map { |line| line.split.first(2).map(&:to_i) }

    refute_empty times
    assert_empty times.grep_v(began..(Time.now.to_r * 1e9))
  end

  private

  # Yields the file for joining a group inside one with that quota. Both are inside this process's own.
  def under_quota(cores)
    membership = File.exist?("/proc/self/cgroup") ? File.read("/proc/self/cgroup") : ""
    old = membership[/^\d+:(?:[^:]*,)?cpu(?:,[^:]*)?:(.*)/, 1]
    limited = File.join("/sys/fs/cgroup", old ? "cpu#{old}" : membership[/^0::(.*)/, 1].to_s, "gvl_coz-#{Process.pid}")
    made = []
    begin
      [limited, "#{limited}/inner"].each { |group| made.unshift(group) if Dir.mkdir(group) }
      File.write("#{limited}/#{old ? "cpu.cfs_quota_us" : "cpu.max"}", (cores * 100_000).round)
    rescue SystemCallError => e
      skip "no cgroup with a quota can be made here: #{e.message}"
    end
    yield "#{limited}/inner/cgroup.procs"
  ensure
    made&.each { |group| Dir.rmdir(group) }
  end
end
