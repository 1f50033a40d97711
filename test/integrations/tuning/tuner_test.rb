# frozen_string_literal: true

require "test_helper"
require "gvl_coz/integrations/tuning/tuner"

# The tuner's settings, and what it reads. test/servers/tuner_check.rb has it in real servers.
class TunerTest < GvlCozTest
  Tuning = GvlCoz.const_get(:Integrations)::Tuning
  Serving = GvlCoz.const_get(:Integrations)::Serving
  App = GvlCoz.const_get(:App)

  def config = @config ||= GvlCoz::Config.new

  def teardown
    GvlCoz.mode = :off
    App.tuned = nil
    super
  end

  def test_the_settings_and_their_defaults
    assert_equal [:off, nil], [config.tune, config.tune_threads]
    assert_equal(%i[apply off], [" Apply", nil].map { |tune| config.with(tune:).tune })
    assert_equal([2..8, 2..7, 1..8, (2..)], [2..8, 2...8, ..8, 2..].map { config.with(tune_threads: _1).tune_threads })
  end

  def test_bad_settings_are_refused_by_name
    assert_match(/tune must be one of off, advise, apply, not true/,
                 assert_raises(ArgumentError) { config.tune = true }.message)
    [8, [2, 8], 1.0..4, "2..8"].each do |bad|
      assert_match(/range of whole numbers, such as 2..16/, assert_raises(TypeError) do
        config.tune_threads = bad
      end.message)
    end
    [0..4, 8..2, 2...2, 1..513, (600..)].each do |bad|
      assert_match(/tune_threads must run upwards/, assert_raises(ArgumentError) { config.tune_threads = bad }.message)
    end
  end

  def test_nothing_is_loaded_until_it_is_switched_on_and_a_bad_variable_fails_the_boot
    refused, off, on = in_own_process(<<~RUBY)
      def state = [$LOADED_FEATURES.grep(/tuning/).any?, Thread.list.count { _1.name == "gvl_coz tuner" }]
      ENV["GVL_COZ_TUNE"] = "yes"
      refused = (GvlCoz::Middleware.new(nil) rescue $!.message)
      ENV["GVL_COZ_TUNE"] = "off"
      GvlCoz::Middleware.new(nil, tune: :apply)
      off = state
      2.times { GvlCoz.configure { |config| config.tune = :advise } }
      [refused, off, state]
    RUBY

    assert_equal ['GVL_COZ_TUNE must be one of off, advise, apply, not "yes"', [false, 0], [true, 1]],
                 [refused, off, on]
  end

  def test_the_meter_counts_a_unit_in_hand_once_and_idle_threads_never
    GvlCoz.mode = :measure
    ending = Thread::Queue.new
    idle = Thread.new { ending.pop }
    busy = Thread.new { Serving.job("long", nil) { ending.pop } }
    Thread.pass until busy.stop? && busy[:gvl_coz_unit]
    meter = Tuning::Meter.new
    sleep 0.05
    during = meter.read
    ending.close
    [idle, busy].each(&:join)
    after = meter.read

    assert_equal [0, 1], [during.units, after.units]
    assert_in_delta 1, during.blocked / during.seconds, 0.3
    assert_operator after.blocked, :<, after.seconds + 0.02
  end

  def test_another_server_gets_advice_until_the_mode_is_off
    GvlCoz.mode = :measure
    tuner = Tuning::Tuner.new(config.with(tune: :apply, tune_threads: 1..4))
    _out, log = capture_io do
      17.times do
        40.times { Serving.job("nap", nil) { sleep 0.0002 } }
        tuner.tick
      end
    end

    assert_match(/only a process that runs either Puma or Sidekiq can be resized; advising a count from 1 to 4/, log)
    assert_equal [[App.tuned[:threads].to_s], 0], [log.scan(/advises (\d) threads/).flatten, App.tuned[:applied]]
    GvlCoz.mode = :off
    tuner.tick

    assert_nil App.tuned
  end
end
