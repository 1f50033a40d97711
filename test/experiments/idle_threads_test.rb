# frozen_string_literal: true

require "test_helper"

# The work is counted in objects, which a busy machine does not change. test/core has the virtual clock's part.
class IdleThreadsTest < GvlCozTest
  IDLE = 300
  LISTED = 100

  def setup
    super
    GvlCoz.const_get(:Parts).load("experiments/thread_ledger")
    GvlCoz.start(blame: true)
  end

  def test_pausing_for_an_experiment_makes_no_object_for_an_idle_thread
    park(IDLE) # By now blame has given out all of its rows for threads.
    few = objects_for_a_pause
    park(IDLE)

    assert_operator objects_for_a_pause - few, :<, IDLE / 10
  end

  def test_idle_threads_past_a_limit_share_a_row_that_has_all_of_their_time
    park(IDLE)
    ledger = new_ledger
    rows = summarize(ledger)
    wall = rows.find { |row| row[:name] == "main" }.fetch(:wall)

    assert_equal(LISTED, rows.count { |row| row[:id] && row[:held].zero? })
    assert_operator rows.last[:blocked], :>=, (wall * (IDLE - LISTED)) - 1e-6
    assert_in_delta wall * Thread.list.size, rows.sum { |row| row[:wall] }, 1e-6
  end

  def test_a_thread_keeps_what_it_did_between_pauses_and_nothing_else
    park(LISTED * 2)
    ledger = new_ledger
    asked, done = Array.new(2) { Thread::Queue.new }
    worker = background("worker") { loop { asked.pop.times { sleep 0.001 }.then { done << true } } }
    [[3, :pause], [100, :resume], [4, :pause], [100, :resume]].each do |naps, edge|
      asked << naps
      done.pop
      ledger.public_send(edge)
    end
    worker.kill.join
    ledger.pause
    ledger.resume

    assert_includes(7..30, summarize(ledger).select { |row| row[:name] == "worker" }.sum { |row| row[:releases] })
  end

  private

  def new_ledger = GvlCoz.const_get(:Experiments)::ThreadLedger.new
  def summarize(ledger) = ledger.tap { ledger.pause(summary: true) }.rows

  def park(count)
    threads = Array.new(count) { background("idle") { sleep } }
    wait_until { threads.all?(&:stop?) }
  end

  def objects_for_a_pause
    ledger = new_ledger
    before = GC.stat(:total_allocated_objects)
    ledger.pause
    ledger.resume
    GC.stat(:total_allocated_objects) - before
  end
end
