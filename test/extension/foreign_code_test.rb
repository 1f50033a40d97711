# frozen_string_literal: true

require "test_helper"

# Sampling and Coz's ABI, against another gem's extension.
class ForeignCodeTest < GvlCozTest
  BUILD = Dir.mktmpdir("foreign").tap { |path| Minitest.after_run { FileUtils.remove_entry(path) } }

  def setup
    return if File.exist?("#{BUILD}/Makefile")

    succeed(RbConfig.ruby, File.join(FIXTURES, "foreign/extconf.rb"), chdir: BUILD)
    succeed("make", chdir: BUILD)
  end

  def foreign(code) = in_own_process(code, "-I#{BUILD}", "-rforeign")

  def need(what, present)
    flunk "#{what} is missing" if ENV["CI"] && !present
    skip "#{what} is not installed" unless present
  end

  def test_a_c_function_is_a_target_and_exceptions_still_work
    need("libunwind", NATIVE.load_unwinder.nil?)
    change, caught = foreign(<<~RUBY)
      caught = []
      workers(1) { Foreign.crunch(1_500_000); caught |= [Foreign.catch_own]; Thread.pass; GvlCoz.progress(:job) }
      [profile_until_narrow(["native:foreign_crunch"]).predictions.first.throughput.change, caught]
    RUBY

    assert_in_delta 1.0, change, 0.5
    assert_equal ["caught"], caught
  end

  def test_sampling_code_that_takes_the_loaders_lock_never_deadlocks
    need("libunwind", NATIVE.load_unwinder.nil?)

    assert_equal "caught", foreign(<<~RUBY)
      GvlCoz.profile(native: true) do
        GvlCoz.progress(:job)
        sleep 0.1
        deadline = now + 3
        Foreign.catch_own while now < deadline
      end
      Foreign.catch_own
    RUBY
  end

  # With the GVL held, a signal already on its way can still meet a sleep as it begins: about 3 in 1,000.
  def test_sampling_never_cuts_a_sleep_short
    without_gvl, with_gvl = foreign(<<~RUBY)
      without_gvl = []
      workers(2) { compute(0.3); without_gvl << Foreign.sleep_without_gvl; GvlCoz.progress(:job) }
      with_gvl = []
      GvlCoz.profile { sleep 1.5; 7.times { sleep 0.01; with_gvl << Foreign.sleep_with_gvl } }
      [without_gvl.uniq, with_gvl]
    RUBY

    assert_equal [true], without_gvl
    assert_operator with_gvl.count(true), :>=, 4
  end

  def test_a_recording_tells_a_holder_that_sleeps_from_one_that_computes
    busy, asleep = foreign(<<~RUBY)
      [-> { compute(30) }, -> { Foreign.sleep_with_gvl }].map do |hold|
        process = GvlCoz.record { 5.times { hold.call.then { sleep 0.001 } } }.measurements.processes.first
        process.asleep / process.held
      end
    RUBY

    assert_operator busy, :<, 0.3
    assert_operator asleep, :>, 0.6
  end

  def test_without_libunwind_native_targets_say_what_to_install
    FileUtils.cp_r(Dir["#{ROOT}/lib/gvl_coz*"], FileUtils.mkdir_p("#{folder}/lib").first)
    succeed(RbConfig.ruby, "#{ROOT}/ext/gvl_coz/extconf.rb", "--disable-libunwind")
    succeed("make", "-j2")
    FileUtils.cp(Dir["#{folder}/gvl_coz.{so,bundle}"], "#{folder}/lib/gvl_coz/#{RUBY_VERSION}")
    report = succeed(RbConfig.ruby, "-Ilib", "-rgvl_coz", "-e", <<~RUBY).out
      targets = ["native:deflate", "method:Kernel#sleep"]
      GvlCoz.profile(targets:) { 300.times { sleep 0.002; GvlCoz.progress(:job) } }.warnings.each { puts _1.message }
    RUBY

    assert_match(/no native: targets.*libunwind/, report)
    refute_match(/Kernel#sleep was never entered/, report)
  end

  # Two threads pass a turn back and forth through pipes, which would otherwise look like outside waits.
  def test_cozs_blocking_calls_name_the_waker
    assert_in_delta 0.9, foreign(<<~RUBY), 0.25
      require "io/nonblock"
      (there, to_there), (back, to_back) = Array.new(2) { IO.pipe.each { _1.nonblock = false } }
      workers(1) { Foreign.await_byte(there.fileno); GvlCoz.region(:db) { sleep 0.005 }; to_back.syswrite(".") }
      workers(1) { to_there.syswrite("."); Foreign.await_byte(back.fileno); GvlCoz.progress(:job) }
      profile_until_narrow(["region:db"], reach: 0.08).predict("region:db").throughput.change
    RUBY
  end

  def test_cozs_points_are_counted
    need("coz.h", File.read("#{BUILD}/Makefile").include?("HAVE_COZ_H"))
    done, request = foreign(<<~RUBY)
      workers(2) { Foreign.with_coz_points { GvlCoz.region(:db) { sleep 0.008 } }; sleep 0.002 }
      profile = profile_until_narrow(["region:db"], reach: 0.05)
      %w[done request].map { |point| profile.predict("region:db", point:).to_h }
    RUBY

    assert_in_delta 0.66, done.dig("throughput", "change"), 0.15
    assert_in_delta 0.008, request.dig("latency", "mean", "baseline"), 0.002
    assert_in_delta(-0.5, request.dig("latency", "mean", "change"), 0.15)
    assert_nil request.dig("latency", "p95", "baseline")
  end
end
