# frozen_string_literal: true

require "test_helper"

# Lane: sleeping
class ModesTest < GvlCozTest
  def setup
    GvlCoz.config.output = File.join(folder, "not", "there yet")
    GvlCoz.config.duration = 60
  end

  def teardown
    GvlCoz.mode = :off
    super
  end

  def test_it_is_off_until_switched_and_a_wrong_mode_lists_the_right_ones
    assert_equal [:off, false], [GvlCoz.mode, NATIVE.hook_installed?]
    [:on, "", nil, "measure\xFF"].each do |wrong|
      assert_match(/off, measure, record, experiment/, assert_raises(ArgumentError) { GvlCoz.mode = wrong }.message)
    end
  end

  def test_an_absolute_output_folder_needs_no_working_folder
    assert_equal "/var/gvl", in_own_process(<<~RUBY)
      Dir.mkdir("gone").then { Dir.chdir("gone") }.then { Dir.rmdir("../gone") }
      GvlCoz.config.with(output: "/var/gvl").output
    RUBY
  end

  def test_every_switch_leaves_just_the_new_mode_running
    GvlCoz::Config::MODES.product(GvlCoz::Config::MODES).flatten.each do |mode|
      GvlCoz.mode = mode.to_s

      assert_equal [mode, mode != :off, mode == :record, mode == :experiment],
                   [GvlCoz.mode, NATIVE.hook_installed?, !NATIVE.recorder_status.nil?, NATIVE.profiling?]
    end
  end

  def test_our_own_threads_are_in_no_result
    { record: GvlCoz::Recording, experiment: GvlCoz::Profile }.each do |mode, reader|
      GvlCoz.mode = mode
      sleep 0.1
      GvlCoz.mode = :off
      names = reader.load(GvlCoz.mode_output).threads.map(&:name)

      assert_equal [["main"], []], [names.grep("main"), names.grep(/gvl_coz/)]
    end
  end

  def test_measure_has_blame_and_outlives_stop
    GvlCoz.mode = :measure
    GvlCoz.start
    GvlCoz.stop
    beside_a_waiter { GvlCoz.latency(:job, label: "hog") { spin_for(0.01) } }

    assert_includes GvlCoz.snapshot.blame.map { |row| [row.holder, row.victim] }, %w[hog victim]
  end

  def test_record_and_experiment_expire_into_the_mode_before_and_leave_a_whole_file
    GvlCoz.config.duration = 0.1
    { record: [:off, GvlCoz::Recording], experiment: [:measure, GvlCoz::Profile] }.each do |mode, (before, reader)|
      GvlCoz.mode = before
      GvlCoz.mode = mode
      wait_until { GvlCoz.mode == before }

      assert_equal before == :measure, NATIVE.hook_installed?
      refute_includes codes(reader.load(GvlCoz.mode_output)), "unfinished"
    end
  end

  def test_an_experiment_cannot_be_made_endless_or_uncapped
    [nil, 0, -1, Float::INFINITY, Float::NAN, "60", 86_400].product(%i[duration= max_delay=]) do |value, setter|
      assert_raises(ArgumentError) { GvlCoz.config.public_send(setter, value) }
    end
  end

  def test_a_folder_that_cannot_be_made_is_an_error_that_changes_nothing
    GvlCoz.mode = :measure
    GvlCoz.config.output = File.join(write("file", ""), "inside")

    assert_match(/cannot make/, assert_raises(GvlCoz::FileError) { GvlCoz.mode = :record }.message)
    assert_equal :measure, GvlCoz.mode
  end

  def test_children_start_clean_in_the_same_mode_and_file
    visits, pids = in_own_process(<<~RUBY)
      GvlCoz.config.output = Dir.pwd
      GvlCoz.mode = :record
      5.times { GvlCoz.progress(:parent) }
      2.times { Process.wait(fork { 3.times { GvlCoz.progress(GvlCoz.mode) } }) }
      GvlCoz.mode = :off
      GvlCoz::Recording.load(GvlCoz.mode_output).then { [_1.visits, _1.threads.map(&:pid).uniq.size] }
    RUBY

    assert_equal [{ "record" => 6, "parent" => 5 }, 3], [visits, pids]
  end

  def test_a_signal_handler_can_switch
    assert_equal %w[record off], in_own_process(<<~RUBY)
      GvlCoz.config.output = Dir.pwd
      seen = []
      trap("USR1") { seen << (GvlCoz.mode = seen.empty? ? :record : :off).then { GvlCoz.mode } }
      [1, 2].each { |count| Process.kill("USR1", $$) && wait_until { seen.size == count } }
      seen
    RUBY
  end

  # At 90%, a placebo would delay this unit by nine times its 0.4 s.
  def test_no_unit_is_delayed_past_the_cap
    delays, discarded = in_own_process(<<~RUBY)
      native = GvlCoz.const_get(:Native)
      running = GvlCoz.start_profile(max_delay: 0.05, warmup: 60)
      native.switch(nil, 0.9, true, 30)
      delays = Array.new(2) do
        unit = native::ServedUnit.begin("job", nil, nil, true)
        40.times { sleep 0.01 }
        unit.tap(&:finish).delay
      end
      [delays, native.read_window["capped"]].tap { running.finish }
    RUBY

    delays.each { |delay| assert_includes 0.049..0.5, delay }
    assert discarded
  end
end
