# frozen_string_literal: true

require "test_helper"

# The program's descriptors and limits are its own.
class DescriptorsTest < GvlCozTest
  # It takes over every number that is open, and many that are not, then has each part of the gem use its files.
  DAEMON = <<~RUBY.freeze
    GvlCoz::Middleware.new(nil, control: true, output: "out")
    GvlCoz.mode = :%<mode>s
    GvlCoz.progress(:job)
    (3..255).each do |number|
      IO.for_fd(number).close
    rescue SystemCallError, ArgumentError
      next
    end
    files = Array.new(250) { |number| File.open("mine\#{number}", "w+").tap { _1.syswrite("mine") } }
    repeat_for(0.4) { GvlCoz.progress(:job) || IO.select(nil, nil, nil, 0.002) }
    Process.wait(fork { exit!(files.all? { |file| file.stat.size == 4 }) })
    child = $?.success?
    system(RbConfig.ruby, "#{ROOT}/exe/gvl_coz", "ctl", "off", "--dir", "out", out: File::NULL)
    GC.start
    [files.map { |file| [File.read(file.path), file.pos] }.uniq, child, GvlCoz.mode, GvlCoz.mode_output]
  RUBY

  def own_tables?
    RUBY_PLATFORM.include?("linux") && Gem::Version.new(`uname -r`[/\d+\.\d+/]) >= Gem::Version.new("5.9")
  end

  { record: GvlCoz::Recording, experiment: GvlCoz::Profile }.each do |mode, results|
    define_method(:"test_a_daemon_that_reuses_every_descriptor_keeps_its_files_in_#{mode}") do
      files, child, mode_after, path = in_own_process(format(DAEMON, mode:))

      assert_equal [[["mine", 4]], true], [files, child]
      next unless own_tables?

      found = results.load(File.expand_path(path, folder))

      assert_equal ["off", ["job"], []], [mode_after, found.points, codes(found) & %w[unfinished write_failed]]
    end
  end

  def test_results_that_are_never_read_keep_no_descriptor_or_thread
    skip "Linux only" unless File.directory?("/proc/self/task")
    left, visits = in_own_process(<<~RUBY)
      GC.disable
      count = -> { Dir["/proc/self/{fd,task}/*"].size }
      GvlCoz.record {}
      before = count.call
      kept = Array.new(20) { |number| GvlCoz.record(output: ("file" if number.odd?)) { GvlCoz.progress(:job) } }
      [count.call - before, kept.map(&:visits).uniq]
    RUBY

    assert_operator left, :<, 10
    assert_equal [{ "job" => 1 }], visits
  end

  def test_a_limit_on_the_size_of_files_ends_only_our_files
    result = execute(*ruby_command("-rgvl_coz", "-r#{WORK_FILE}"), "-e", <<~RUBY)
      include Work
      GvlCoz.config.output = "out"
      work = -> { repeat_for(0.3) { GvlCoz.latency(:job) { sleep 0.001 } } }
      Process.setrlimit(:FSIZE, 300)
      %i[record experiment off].each { |mode| (GvlCoz.mode = mode) == :off or work.call }
      puts GvlCoz.record(&work).warnings.map(&:code), GvlCoz.profile(output: "own", &work).warnings.map(&:code)
      GvlCoz.start_recording(keep: 1).tap { _1.dump("dump") }.stop
      $stderr.reopen("log", "w").syswrite("x" * 290)
      GvlCoz.record(&work)
    RUBY

    assert_predicate result.status, :success?, result.to_s
    assert_equal 2, result.out.scan("write_failed").size
    assert_match(/stopped writing .*: File too large/, result.err)
  end
end
