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
end
