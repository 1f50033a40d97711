# frozen_string_literal: true

require "test_helper"

# The edges of a recording's life.
class RecorderWorkerTest < GvlCozTest
  def test_its_duration_runs_from_the_end_of_its_warm_up_however_late_that_is
    GvlCoz.record { nil }
    workers(3) { spin_for(0.01) }
    running = GvlCoz.start_recording(warmup: 0.01, duration: 0.05)
    wait_until(60) { !running.running? }
    stop_threads

    assert_operator running.stop.duration, :>=, 0.05
  end

  def test_what_happens_in_its_last_pause_is_still_noticed
    running = GvlCoz.start_recording(output: File.join(folder, "flight.gvlrec"), keep: 30, dump_on_wait: 0.01,
                                     progress: "RecorderWorkerTest#defined_late")
    sleep 0.7 # Its pauses are long by now.
    beside_a_waiter { spin_for(0.03) }
    self.class.define_method(:defined_late) { nil }

    refute_includes codes(running.stop), "point_not_found"
    assert_equal 1, running.dumps.size
  end

  def test_a_method_is_a_point_whatever_the_encoding_of_its_name
    self.class.define_method(:größe) { nil }
    recording = GvlCoz.record(progress: "RecorderWorkerTest#größe".b) { send(:größe) }

    assert_equal({ "RecorderWorkerTest#größe" => 1 }, recording.visits)
  end
end
