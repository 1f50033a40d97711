# frozen_string_literal: true

require_relative "helper"

# The sampler, beside a library that has its own use for memory faults and for descriptors.
class SamplerCheck < SafetyCheck
  BUILD = Dir.mktmpdir("neighbour").tap { |path| Minitest.after_run { FileUtils.remove_entry(path) } }

  # `escape` has an inconsistent stack for some of its time, so that samples of it fault.
  # `sampled` records its block, and returns the number of samples under each of these names.
  HELPERS = <<~RUBY
    NATIVE = GvlCoz.const_get(:Native)
    def escape(text) = (text =~ /a/) && 1.times { 1.times { 1.times { 1.times { proc { text } } } } }
    def long_part = spin_for(0.003)
    def short_part = spin_for(0.001)

    def sampled(*names, **options)
      GvlCoz.record(output: "out.gvlrec", **options) { yield }
      require "gvl_coz/formats/recording/reader"
      track = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { _1.read_file("out.gvlrec") }.tracks.first
      stacks = []
      track.timeline.each_sample(track.start, track.finish) { |_thread, _time, stack| stacks << stack }
      names.map { |name| stacks.count { |stack| track.stacks.backtrace(stack).any? { _1.first == name } } }
    end

    def warnings = GvlCoz::Recording.load("out.gvlrec").warnings.map(&:code).grep(/sampl|fault/)
  RUBY

  def setup
    return if File.exist?("#{BUILD}/Makefile")

    succeed(RbConfig.ruby, File.join(FIXTURES, "neighbour/extconf.rb"), chdir: BUILD)
    succeed("make", chdir: BUILD)
  end

  def beside_neighbour(code) = in_mode(:off, HELPERS + code, "-I#{BUILD}", "-rneighbour")
  def linux_only = RUBY_PLATFORM.include?("linux") || skip("only Linux has this")

  { record: "GvlCoz.record", experiment: "GvlCoz.profile" }.each do |mode, start|
    define_method(:"test_a_library_that_swaps_handlers_gets_its_faults_in_#{mode}") do
      assert_equal [[1000], "sampled_late"], beside_neighbour(<<~RUBY)
        #{start} do
          workers(1) { GvlCoz.latency(:job) { long_part }.then { Thread.pass } }
          counts = []
          wait_until(60) { (counts << Neighbour.trap_many_faults) && NATIVE.sampler_trouble }
          workers(1) { GvlCoz.latency(:job) { 300.times { escape("a") } }.then { Thread.pass } }
          repeat_for(0.4) { counts << Neighbour.trap_many_faults }
          stop_threads
          $found = [counts.uniq, NATIVE.sampler_trouble]
        end
        $found
      RUBY
    end
  end

  def test_an_earlier_handler_and_compaction_leave_the_sampler_as_it_is
    trapped, samples, codes = beside_neighbour(<<~RUBY)
      Neighbour.install
      GC.auto_compact = true
      trapped = []
      samples, = sampled("Object#escape") do
        2.times do
          GC.start
          repeat_for(0.2) { 100.times { escape("a") }.then { trapped |= [Neighbour.trap_a_fault] } }
        end
      end
      [trapped, samples, warnings]
    RUBY

    assert_equal [[true], []], [trapped, codes]
    assert_operator samples, :>, 10
  end

  def test_a_later_handler_moves_samples_to_safe_points_with_a_warning
    (long, short), codes = beside_neighbour(<<~RUBY)
      samples = sampled("Object#long_part", "Object#short_part") do
        Neighbour.install
        150.times { long_part || short_part || (Neighbour.trap_a_fault or raise "not trapped") }
      end
      [samples, warnings]
    RUBY

    assert_equal ["sampled_late"], codes
    assert_in_delta 0.75, long.fdiv(long + short), 0.15
  end

  def test_the_sampler_takes_none_of_the_programs_descriptors
    linux_only

    assert_equal 0, beside_neighbour("sampled { $taken = Neighbour.descriptors_taken_during_a_sleep }\n$taken")
  end

  # On one core, the holder is never running at the moment when the sampler looks.
  def test_an_older_kernel_gets_samples_with_no_descriptor_and_sleeps_stay_whole
    linux_only
    samples, taken, whole = beside_neighbour(<<~RUBY)
      Neighbour.lose_close_range
      sampled do
        $found = [Neighbour.descriptors_taken_during_a_sleep, Array.new(10) { Neighbour.sleep_with_gvl }.count(true)]
      end
      core = File.read("/proc/self/status")[/Cpus_allowed_list:\\s*(\\d+)/, 1]
      system("taskset", "-cp", core, Process.pid.to_s, out: File::NULL, exception: true)
      sampled("Object#long_part") { 100.times { long_part } } + $found
    RUBY

    assert_equal 0, taken
    assert_operator whole, :>=, 8
    assert_operator samples, :>, 10
  end

  def test_c_stacks_leave_reused_descriptors_alone
    skip "libunwind is not installed" if NATIVE.load_unwinder && !ENV["CI"]
    samples, files = beside_neighbour(<<~RUBY)
      open_now = -> { Dir.children("/proc/self/fd").map(&:to_i).select { File.pipe?("/proc/self/fd/\#{_1}") } }
      before = open_now.call
      NATIVE.load_unwinder
      files = (open_now.call - before).map do |number|
        File.write("file\#{number}", "mine")
        IO.for_fd(number).reopen(File.open("file\#{number}", "r+"))
      end
      samples, = sampled("neighbour_descend", native: true) { repeat_for(0.3) { Neighbour.descend } }
      [samples, files.map { [_1.sysseek(0, IO::SEEK_CUR), _1.pread(100, 0)] }]
    RUBY

    assert_operator samples, :>, 10
    assert_empty files - [[0, "mine"]]
  end
end
