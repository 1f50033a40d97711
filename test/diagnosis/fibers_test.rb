# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"

# Fibers cannot be replayed, but what limits them is still measured.
class FibersTest < GvlCozTest
  FRAMES = [["Async::Scheduler#run_once!", "/gems/async-2.0/s.rb", 1, false], ["App#fetch", "/app/app.rb", 1, false],
            ["Legacy#read", nil, nil, false]].freeze
  CALLS = [[0, 0, 5], [0, 1, 7], [2, 2, 0]].freeze
  IN_SCHEDULER = 1
  IN_APP = 2
  IN_LEGACY = 3
  FIBERS = 5

  # Five units are always open on one thread. Between one's beginning and the next's, it runs and then blocks.
  def cause(running:, blocked:, at:)
    made_up = MadeUpRecording.new.names("points", "job").tree(FRAMES, CALLS)
    (1..100).each do |serial|
      now = serial * (running + blocked) * 1_000_000
      made_up.event(now, 1, :unit_end, serial - FIBERS, 1) if serial > FIBERS
      made_up.event(now, 1, :unit_begin, serial, 1).event(now + 1, 1, :sample, IN_APP)
      made_up.event(now + (running * 1_000_000), 1, :released, at)
      %i[wants acquired].each { |type| made_up.event(now + ((running + blocked) * 1_000_000), 1, type) }
    end
    recording = GvlCoz::Recording.load(write("app.gvlrec", made_up.to_s))

    assert_match(/fiber scheduler/, recording.what_if(threads: 2).reason)
    recording.causes.first
  end

  def test_a_fiber_that_blocks_outside_the_scheduler_or_runs_for_long_stalls_the_other_four
    [cause(running: 1, blocked: 19, at: IN_LEGACY), cause(running: 95, blocked: 5, at: IN_SCHEDULER)].each do |found|
      assert_equal [:fiber_stall, "App#fetch", "app.rb:7", nil], [found.kind, found.name, found.where, found.prediction]
      assert_in_delta 0.95 * 0.8, found.share, 0.02
    end
  end

  def test_short_turns_fill_the_thread_or_else_wait_for_a_service
    assert_equal %i[gvl_full service], [cause(running: 19, blocked: 1, at: IN_SCHEDULER).kind,
                                        cause(running: 1, blocked: 19, at: IN_SCHEDULER).kind]
  end
end
