# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"
require "support/replaying"

# A thread that fetches the jobs and hands them to the workers, as Solid Queue's does.
class PollerTest < GvlCozTest
  include Replaying

  # One worker. A poll takes 5 ms, a job 12 ms, and marking it done 3 ms more. None of that needs the GVL.
  class MadeUpPoller < MadeUpRecording
    POLLER = 1
    WORKER = 2
    INTERVAL = 100

    # `arrivals` are in milliseconds.
    def initialize(arrivals)
      super()
      @notes << { type: "served" }
      names("points", "job").names("regions", "poll", "db")
      @now = 0
      [WORKER, POLLER].each { |thread| add(thread, :wants, :acquired, :idle_enter, :released) }
      waiting = arrivals.each.with_index(1).to_a
      round(waiting) until waiting.empty?
    end

    private

    def add(thread, *events) = events.each { |type, *fields| event(@now += 100, thread, type, *fields) }

    def wait(thread, region, milliseconds)
      add(thread, [:region_enter, region], :released)
      @now += milliseconds * 1_000_000
      add(thread, :wants, :acquired, [:region_leave, region])
    end

    def round(waiting)
      add(POLLER, :wants, :acquired, :idle_leave)
      arrival, serial = waiting.shift if waiting.first.first * 1_000_000 <= @now
      wait(POLLER, 1, 5)
      add(WORKER, [:wants, 0, 1, POLLER]) if arrival
      add(POLLER, :idle_enter, :released)
      arrival ? job(serial, arrival * 1_000_000) : @now += INTERVAL * 1_000_000
    end

    def job(serial, arrival)
      add(WORKER, :acquired, :idle_leave, [:unit_begin, serial, 1])
      began = @now
      wait(WORKER, 2, 12)
      add(WORKER, [:unit_end, serial, 1, 0, @now - began, began - arrival + 1])
      wait(WORKER, 2, 3)
      add(WORKER, :idle_enter, [:released, 0, 1])
    end
  end

  def recording(arrivals) = GvlCoz::Recording.load(write("polled.gvlrec", MadeUpPoller.new(arrivals).to_s))

  def test_a_backlog_waits_for_a_poll_before_each_job
    backlog = recording([0] * 200)

    assert_in_delta (20 / 12.5) - 1, gain(backlog, "region:db"), 0.01
    assert_in_delta (20 / 17.5) - 1, gain(backlog, "region:poll"), 0.01
  end

  # One poll for each job would allow only four times the throughput.
  def test_one_poll_serves_every_free_worker
    assert_includes 6.5..7.05, gain(recording([0] * 200), threads: 8)
  end

  def test_each_process_has_a_poller
    assert_in_delta 1, gain(recording([0] * 200), processes: 2), 0.02
  end

  def test_jobs_that_arrived_long_before_the_recording_are_a_backlog
    prediction = recording(Array.new(200) { |number| (number - 200) * 1000 }).what_if(threads: 2)

    assert_equal :closed, prediction.traffic
    assert_in_delta 1, prediction.throughput.change, 0.02
  end

  # A job waits about 50 ms for a poll to begin, 5 for that to end, and 12 for itself. No thread shortens the first.
  def test_arrivals_wait_for_the_interval
    random = Random.new(1)
    arrivals = recording(Array.new(1000) { random.rand(1_000_000) }.sort)
    faster, wider = [{ speedup: { "region:db" => 0.5 } }, { threads: 4 }].map { arrivals.what_if(**_1).latency.mean }

    assert_in_delta 0.067, faster.baseline, 0.005
    assert_in_delta(-6 / 67.0, faster.change, 0.05)
    assert_in_delta 0, wider.change, 0.05
  end
end
