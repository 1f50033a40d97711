# frozen_string_literal: true

require "test_helper"
require "gvl_coz/cli"

class TimeOptionTest < GvlCozTest
  def seconds(switch, text) = GvlCoz.const_get(:CLI)::TimeOption.new(switch, nil).seconds(text)

  def refusal(*arguments)
    status = nil
    _, error = capture_io { status = GvlCoz.const_get(:CLI).start(arguments) }

    assert_equal 2, status
    error.delete_prefix("gvl_coz: ").delete_suffix(" (see gvl_coz --help)\n")
  end

  def test_a_time_may_have_a_unit_and_a_bare_number_is_in_the_options_own
    spellings = %w[90 90s 2m 1h 1.5m 250ms .5 1e2 1_000]

    assert_equal([90, 90, 120, 3600, 90, 0.25, 0.5, 100, 1000], spellings.map { seconds("--duration S", _1) })
    assert_equal([0.02, 0.02, 0.02], %w[20 20ms 0.02s].map { seconds("--interval MS", _1) })
  end

  def test_what_is_no_time_gets_examples
    ["soon", "", "1min", "1m30s", "1.2.3", "1e308h", "NaN", "\xFF"].each do |text|
      assert_match(/write a time such as 90, 90s, 2m or 1h\z/, refusal("record", "--duration", text, "--", "true"))
    end
  end

  def test_limits_are_given_in_the_unit_that_was_typed
    { %w[record --interval 50] => "from 1 to 20 milliseconds", %w[record --interval 0.005] => "from 1 to 20 milli",
      %w[record --keep 25h] => "from 0.01 to 86400 seconds", %w[record --dump-on-wait 0] => "from 1 to 86400000 milli",
      %w[record --buffer 5000] => "from 0.25 to 1024 megabytes", %w[run --warmup -1] => "less than zero",
      %w[ctl --duration 2h] => "from 0.1 to 3600 seconds", %w[ctl --max-delay 20s] => "from 1 to 10000 milliseconds",
      %w[whatif --timeslice 1] => "from 10 to 10000 milliseconds" }.each do |arguments, limits|
      assert_match(/\A#{arguments.drop(1).join(" ")} will not do: .*#{limits}/, refusal(*arguments, "record"))
    end
  end

  def test_a_duration_of_zero_is_refused_before_the_command_runs
    %w[run record].product(%w[0 0s]) do |command, zero|
      assert_match(/leave it out to go on until the command ends/, refusal(command, "--duration", zero, "--", "true"))
    end
  end
end
