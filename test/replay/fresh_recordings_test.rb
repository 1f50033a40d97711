# frozen_string_literal: true

require "test_helper"
require "support/programs"
require "support/replaying"

# One program for each way in which threads wait, recorded now: stored recordings cannot tell if the recorder breaks.
# Lane: sleeping
class FreshRecordingsTest < GvlCozTest
  include Replaying

  def fresh(name) = Programs.new(slower: 3).record(name)

  def test_a_mutex
    recording = fresh(:mutex)

    assert_in_delta 0.95, gain(recording, "region:inside"), 0.3
    assert_in_delta 0.95, gain(recording, "method:Programs#nap"), 0.3
    assert_in_delta 0, gain(recording, "region:outside"), 0.15
    assert_in_delta 0, gain(recording, threads: 16), 0.15
  end

  def test_a_pool_that_nobody_waited_for
    assert_in_delta 0.5, gain(fresh(:roomy_pool), threads: 8), 0.25
  end

  def test_a_queue_between_two_threads
    recording = fresh(:starved_consumer)

    assert_in_delta 1, gain(recording, "region:fetch"), 0.3
    assert_in_delta 0, gain(recording, "region:store"), 0.1
  end

  def test_threads_that_a_unit_starts_and_joins
    recording = fresh(:fan_out)

    assert_in_delta 0.9, gain(recording, "region:slow"), 0.35
    assert_in_delta 0, gain(recording, "region:quick"), 0.1
  end

  def test_clients_who_wait_for_their_answers
    recording = fresh(:two_clients)

    assert_equal([:closed, 2], recording.what_if.then { [_1.traffic, _1.clients] })
    assert_in_delta 0.9, gain(recording, "region:db"), 0.3
  end
end
