# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"

# The sums in a recording's last note are those of its events.
class RunningSumsTest < GvlCozTest
  FILE = GvlCoz.const_get(:RecordingFile)

  def recorded(&)
    path = File.join(folder, "app.gvlrec")
    GvlCoz.record(output: path, &)
    FILE::Reader.of([path]).tracks.first
  end

  def job = GvlCoz.latency(:job) { 20_000.times { nil }.then { Thread.pass } }

  def test_they_match_the_events_of_that_recording_alone
    recorded { GvlCoz.progress(:earlier) }
    track = recorded do
      Array.new(2) { Thread.new { 10.times { job } } }.each(&:join)
      3.times { GvlCoz.progress(:tick) }
    end
    noted = FILE::Sums.of_note(track.ending)
    counted = FILE::Sums.of_track(track)

    assert_equal({ "job" => 20, "tick" => 3 }, noted.points.transform_values(&:visits))
    assert_equal counted.points.transform_values(&:buckets), noted.points.transform_values(&:buckets)
    assert_in_delta counted.points["job"].latency, noted.points["job"].latency, 1e-5

    # They begin and end a moment apart, which a busy machine can stretch.
    apart = (counted.seconds - noted.seconds).abs + 0.001
    assert_in_delta counted.held, noted.held, apart
    assert_in_delta counted.waited, noted.waited, 2 * apart
  end

  def test_too_many_points_leave_them_to_the_reader
    track = recorded { 33.times { GvlCoz.progress("point#{_1}") } }

    assert_nil track.ending["sums"]
    assert_equal 33, FILE::Sums.of_track(track).points.size
  end
end
