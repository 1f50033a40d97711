# frozen_string_literal: true

require "test_helper"
require "support/foreign_extension"

# Sampling, against another gem's extension.
class ForeignCodeCheck < GvlCozTest
  include ForeignExtension

  def test_a_c_function_is_a_target_and_exceptions_still_work
    need("libunwind", NATIVE.load_unwinder.nil?)
    change, caught = foreign(<<~RUBY)
      caught = []
      workers(1) do
        repeat_for(0.003) { Foreign.crunch(100_000) }
        caught |= [Foreign.catch_own]
        Thread.pass
        GvlCoz.progress(:job)
      end
      [profile_until_narrow(["native:foreign_crunch"], reach: 0.12).predictions.first.throughput.change, caught]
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

  def test_a_call_that_sleeps_with_the_gvl_is_named_and_not_cut_short
    write("job.rb", <<~RUBY)
      def job(naps)
        compute(1)
        naps << Foreign.crunch_and_sleep(1_000_000)
        sleep 0.001
      end
    RUBY
    cause, naps = foreign(<<~RUBY)
      require "./job"
      naps = []
      recording = GvlCoz.record { Array.new(2) { Thread.new { 20.times { GvlCoz.latency(:job) { job(naps) } } } }.each(&:join) }
      [recording.causes.first.to_h.values_at(:kind, :name, :where), naps]
    RUBY

    assert_equal ["holder_asleep", "Foreign.crunch_and_sleep", "job.rb:3"], cause
    assert_operator naps.count(true), :>=, 36
  end
end
