# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"

class TimebaseTest < GvlCozTest
  SECOND = 1_000_000_000
  YEAR = 365 * 86_400 * SECOND
  WALL = 1_798_000_000_123_456_789

  # A process whose one wait ends with a sample, `after` its start.
  def process(pid, monotonic, wall, after, clock: "boot")
    MadeUpRecording.new(pid:, monotonic:, wall:, clock:)
                   .event(after - 5000, 1, :wants).event(after, 1, :acquired).event(after, 1, :sample)
                   .event(after + 9000, 1, :released).to_s
  end

  # For each process, in milliseconds: where its wait's marker ends, and where the sample is.
  def landings(*processes)
    output = File.join(folder, "out.json")
    GvlCoz::Recording.load(write("made-up.gvlrec", processes.join)).export(output, format: :firefox)
    @profile = JSON.parse(File.read(output))
    @profile["threads"].map do |thread|
      wait = thread["markers"]["name"].index(thread["stringArray"].index("GVL waited"))
      [thread["markers"]["endTime"][wait], thread["samples"]["time"].last]
    end
  end

  def assert_lands(expected, actual)
    expected.zip(actual) { |time, both| both.each { |each| assert_in_delta time, each, 0.0001 } }
  end

  def test_on_a_machine_up_for_a_year
    assert_lands [2000.000123], landings(process(1, YEAR + 7, WALL, (2 * SECOND) + 123))
    assert_in_delta WALL / 1e6, @profile["meta"]["startTime"], 0.001
  end

  def test_processes_that_started_at_different_times_line_up
    assert_lands [5000.0, 5000.0], landings(process(1, YEAR, WALL, 5 * SECOND),
                                            process(2, YEAR + (3 * SECOND), WALL + (3 * SECOND), 2 * SECOND))
  end

  def test_a_wall_clock_that_steps_between_their_starts_moves_nothing
    [3600, -3600].each do |step|
      assert_lands [5000.0, 5000.0], landings(process(1, YEAR, WALL, 5 * SECOND),
                                              process(2, YEAR + SECOND, WALL + (step * SECOND), 4 * SECOND))
    end
  end

  def test_other_machines_line_up_by_the_wall_clock_and_keep_their_pids_apart
    assert_lands [5000.0, 5000.0], landings(process(1, YEAR, WALL, 5 * SECOND),
                                            process(1, 9 * SECOND, WALL + SECOND, 4 * SECOND, clock: "another"))
    assert_equal 2, @profile["threads"].map { _1["pid"] }.uniq.size
  end
end
