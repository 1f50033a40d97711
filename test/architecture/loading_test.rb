# frozen_string_literal: true

require "test_helper"

# The user's process carries only what it uses.
class LoadingTest < GvlCozTest
  OUTSIDE = %w[analysis replay planning exports reports diff analyst results cli].freeze
  LOADED = "$LOADED_FEATURES.grep(%r{/lib/gvl_coz.*\\.rb\\z})"

  def test_requiring_the_gem_loads_under_1500_lines
    assert_includes 500...1500, in_own_process("#{LOADED}.sum { File.readlines(_1).size }")
  end

  def test_the_modes_load_nothing_from_the_outer_half
    folders = in_own_process(<<~RUBY).filter_map { |path| path[%r{/lib/gvl_coz/(\w+)/}, 1] }
      app = GvlCoz::Middleware.new(->(_env) { sleep(0.001).then { [200, {}, []] } }, control: true)
      %i[measure record experiment off].each do |mode|
        GvlCoz.mode = mode
        100.times { app.call({})[2].then { |body| body.close if body.respond_to?(:close) } }
      end
      #{LOADED}
    RUBY

    assert_empty %w[recorder experiments] - folders
    assert_empty folders & OUTSIDE
  end

  # Beside a busy thread, each file would cost a few timeslices.
  def test_a_server_that_has_booted_loads_nothing_to_switch_its_mode
    assert_empty in_own_process(<<~RUBY)
      GvlCoz::Middleware.new(nil)
      before = $LOADED_FEATURES.dup
      GvlCoz::Config::MODES.rotate.each { |mode| (GvlCoz.mode = mode) && GvlCoz.latency(:job) { sleep 0.05 } }
      $LOADED_FEATURES - before
    RUBY
  end

  def test_every_part_can_first_be_needed_in_a_signal_handler
    modes, profile, recording = in_own_process(<<~RUBY)
      def handling
        outcome = nil
        trap("USR1") { outcome = [yield] }
        Process.kill("USR1", Process.pid)
        wait_until { outcome }
        outcome.first
      end
      modes = %i[record experiment off].map { |mode| handling { (GvlCoz.mode = mode) && GvlCoz.mode } }
      running = [GvlCoz.start_profile(targets: ["gc"]), GvlCoz.start_recording]
      GvlCoz.progress(:job)
      [modes, *running.map { |one| handling { one.stop.to_s } }]
    RUBY

    assert_equal %w[record experiment off], modes
    assert_match(/no answer yet/, profile)
    assert_match(/units: 1 at job/, recording)
  end

  def test_a_signal_in_the_middle_of_a_load_can_switch_the_mode
    assert_equal "off", in_own_process(<<~RUBY, limit: 20)
      handled = []
      trap("USR1") { handled << (GvlCoz.mode = :off) }
      trace = TracePoint.new(:class) { |event| Process.kill("USR1", Process.pid) if event.path.end_with?("/order.rb") }
      trace.enable
      GvlCoz.mode = :off
      wait_until { handled.any? }
      handled.first
    RUBY
  end

  def test_every_public_constant_is_there_before_anything_has_run
    names = in_own_process("(GvlCoz.constants - %i[Prometheus OpenTelemetry]).map { GvlCoz.const_get(_1) && _1 }")

    assert_empty %w[Profile Recording RunningProfile Estimate Sizing UnitTiming Snapshot] - names
  end
end
