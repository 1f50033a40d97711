# frozen_string_literal: true

require "test_helper"
require "support/made_up_service"

# How sure a replay says that it is, on made-up recordings of 2 ms of render and 8 ms of db in each unit.
class CertaintyTest < GvlCozTest
  def recording(**) = GvlCoz::Recording.load(write("made-up.gvlrec", MadeUpService.new(**).to_s))

  def test_the_recorded_setting_is_exactly_no_change_and_intervals_grow_from_there
    uneven = recording(jitter: 0.5)
    same = uneven.what_if(threads: 1, processes: 1, cores: 4, timeslice: 0.1)
    reaches = [0.02, 0.1, 0.5].map do |speedup|
      uneven.what_if(speedup: { "region:db" => speedup }).throughput.then { |estimate| estimate.high - estimate.low }
    end

    assert_equal [0.0], [same.throughput, same.latency.p95].flat_map { [_1.change, _1.low, _1.high] }.uniq
    assert_operator reaches[0] * 2, :<, reaches[1]
    assert_operator reaches[1] * 2, :<, reaches[2]
  end

  def test_a_short_recording_of_unequal_units_says_how_long_to_record
    short, long = [50, 1100].map { |units| recording(units:, jitter: 1) }

    assert_nil short.sizing.recommended
    assert_match(/too short: its 50 units.*Record for longer: at least 10 s/, short.sizing.advice)
    assert_match(/Record for longer: at least 10 s/, recording(units: 10).what_if(threads: 2).reason)
    assert_in_delta 2 / 3.0, long.what_if(speedup: { "region:db" => 0.5 }).throughput.change, 0.03
  end

  def test_the_same_recording_and_seed_give_the_same_answer
    answers = [1, 1, 2].map { |seed| recording(jitter: 0.5).what_if(threads: 4, seed:).to_h }

    assert_equal answers[0], answers[1]
    assert_equal(*answers.last(2).map { _1[:throughput][:change] })
    refute_equal(*answers.last(2).map { _1[:throughput][:low] })
  end
end
