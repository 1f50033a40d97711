# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"
require "support/replaying"

# A child for each job, as Resque has.
class ShortChildrenTest < GvlCozTest
  include Replaying

  MILLISECOND = 1_000_000
  PARENT = 1

  # Its job is 4 ms in `cache` and 12 ms in `db`, neither of which needs the GVL.
  class MadeUpChild < MadeUpRecording
    def initialize(pid, start, thread: 1, killed: false)
      super(pid:, monotonic: start * MILLISECOND, wall: start * MILLISECOND, parent: PARENT)
      names("points", "job").names("regions", "cache", "db")
      @notes << { type: "threads", threads: [[1, nil, true, 0, pid]] }
      @ending = { type: "new" } if killed
      event(0, 1, :state, thread == 1 ? 3 : 0)
      %i[wants acquired].each { event(0, thread, _1) } unless thread == 1
      job(thread)
    end

    private

    def job(thread)
      event(0, thread, :unit_begin, 1, 1)
      [[0, 4], [4, 16]].each.with_index(1) do |(from, to), region|
        event(from * MILLISECOND, thread, :region_enter, region).event(from * MILLISECOND, thread, :released)
        %i[wants acquired].each { event(to * MILLISECOND, thread, _1) }
        event(to * MILLISECOND, thread, :region_leave, region)
      end
      event(16 * MILLISECOND, thread, :unit_end, 1, 1, 0, 16 * MILLISECOND)
    end
  end

  # It computes, apart from these stretches of milliseconds in one method.
  def parent(stretches, method = "Process.wait")
    MadeUpRecording.new(pid: PARENT).chain([method]).event(0, 1, :state, 3).tap do |own|
      stretches.each do |from, to|
        own.event((from * MILLISECOND).to_i, 1, :released, 1, method == "Kernel#sleep" ? 1 : 0)
        %i[wants acquired].each { own.event((to * MILLISECOND).to_i, 1, _1) }
      end
    end
  end

  # A fork takes 4 ms, so there is a job every 20.
  def starts(count = 200) = Array.new(count) { |number| 4 + (20 * number) }
  def waits(all = starts) = all.map { |start| [start, start + 16.01] }
  def children(all = starts, **) = all.each_with_index.map { |start, index| MadeUpChild.new(index + 2, start, **) }
  def recording(*processes) = GvlCoz::Recording.load(write("children.gvlrec", processes.join))
  def one_by_one = recording(parent(waits), *children)
  def reason(recording, **change) = recording.what_if(speedup: { "region:db" => 0.5 }, **change).reason

  def test_they_are_reported_as_one_workload
    assert_equal({ "job" => 200 }, one_by_one.visits)
    assert_equal ["main in children"], one_by_one.threads.map(&:name).grep(/children/)
    assert_operator one_by_one.to_h[:processes].size, :<=, 2
  end

  def test_a_faster_job_leaves_the_parents_part_as_it_was
    assert_in_delta (20 / 14.0) - 1, gain(one_by_one, "region:db"), 0.01
    assert_in_delta (20 / 18.0) - 1, gain(one_by_one, "region:cache"), 0.01
  end

  def test_workers_can_be_added_and_threads_cannot
    assert_in_delta 2, gain(one_by_one, processes: 3), 0.02
    assert_match(/no thread count to change/, reason(one_by_one, threads: 4))
  end

  def test_a_plan_adds_workers_and_has_no_lines_for_puma
    best = one_by_one.plan(rate: 100, p95: 1, cores: 4).best

    assert_equal [1, 3, 1, {}], best.to_h.values_at(:hosts, :processes, :threads, :configuration)
  end

  def test_without_their_parent_nothing_shows_what_set_the_pace
    assert_match(/the one that started them is not in the recording/, reason(recording(*children)))
  end

  def test_a_parent_on_a_timer_gains_nothing_that_replay_can_know
    ticking = parent(starts.map { |start| [start, start + 19] }, "Kernel#sleep")

    assert_match(/no one thread of their parent was waiting/, reason(recording(ticking, *children)))
  end

  def test_batches_are_not_taken_for_a_pool
    batches = Array.new(100) { |number| 4 + (24 * number) }
    pairs = batches.flat_map { [_1, _1 + 1] }
    waiting = parent(batches.flat_map { [[_1 + 1, _1 + 16.01], [_1 + 16.02, _1 + 17.01]] })

    assert_match(/started in batches/, reason(recording(waiting, *children(pairs))))
  end

  def test_work_that_may_be_missing_or_is_on_other_threads_is_refused
    assert_match(/were killed/, reason(recording(parent(waits), *children(killed: true))))
    assert_match(/ran on threads/, reason(recording(parent(waits), *children(thread: 2))))
  end
end
