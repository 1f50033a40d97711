# frozen_string_literal: true

require "test_helper"
require "gvl_coz/integrations/tuning/adviser"
require "gvl_coz/integrations/tuning/policy"
require_relative "../../support/simulated_pool"

# The tuner's judgement, against a simulated server. A tick is a second, and the seeds are fixed.
class SimulatedCase < GvlCozTest
  Tuning = GvlCoz.const_get(:Integrations)::Tuning

  def self.work(held, blocked, **) = SimulatedPool::Work.new(held:, blocked:, **)
  def work(...) = self.class.work(...)

  WAITING = work(0.01, 0.1)
  COMPUTING = work(0.02, 0.002)

  def start(threads, work, range: 1..24, chooser: Tuning::Policy)
    @pool = SimulatedPool.new(threads, work)
    @chooser = chooser.new(threads, range)
  end

  # Returns the choices.
  def live(seconds)
    samples = []
    choices = Array.new(seconds) do
      samples << @pool.tick
      @chooser.call(samples.last)&.tap { |choice| @pool.threads = choice.threads if @chooser.is_a?(Tuning::Policy) }
    end
    @seen = samples.reduce(:+)
    choices.compact
  end

  def shift(work, seconds)
    @pool.work = work
    live(seconds)
  end
end

class PolicyTest < SimulatedCase
  def test_the_count_follows_the_work_within_a_minute_and_then_stays
    start(2, WAITING)
    { WAITING => 14..19, COMPUTING => 2..3, work(0.01, 0.101) => 14..19 }.each do |work, counts|
      shift(work, 60)

      assert_includes counts, @pool.threads
      assert_operator live(120).size, :<=, 1
      assert_operator @seen.utilisation, :>=, 0.95
    end
  end

  def test_no_step_is_more_than_half_as_many_again
    start(24, COMPUTING)

    assert_equal [16, 11, 7, 5, 3, 2], live(30).map(&:threads)
    assert_equal [3, 5, 8, 12], shift(WAITING, 30).map(&:threads).first(4)
  end

  def test_a_database_that_slows_gets_more_threads
    start(4, work(0.01, 0.01))
    live(30)
    shift(work(0.01, 0.12), 60)
    live(30)

    assert_operator @seen.utilisation, :>=, 0.95
  end

  # Four places of 40 ms serve 100 a second, however many threads ask.
  def test_a_saturated_database_is_not_given_more
    start(2, work(0.004, 0.04, places: 4))

    refute_empty live(60).map(&:reason) & %i[useless hurt]
    live(120)

    assert_includes 5..8, @pool.threads
    assert_in_delta 100, @seen.rate, 5
  end

  def test_more_threads_are_tried_again_ever_less_often
    start(3, work(0.005, 0.03, places: 1))
    live(300)

    assert_operator live(400).size, :<=, 3
    assert_operator @pool.threads, :<=, 8
  end

  def test_a_database_that_recovers_is_noticed
    start(5, work(0.004, 0.04, places: 4))
    live(30)
    shift(work(0.004, 0.04), 60)

    assert_operator @pool.threads, :>=, 14
  end

  def test_threads_that_only_queue_for_a_lock_are_taken_away
    start(24, work(0.002, 0.01, places: 1))
    live(60)
    live(15)

    assert_includes 2..5, @pool.threads
    assert_in_delta 100, @seen.rate, 5
  end

  def test_a_database_that_thrashes_is_relieved
    start(24, work(0.002, 0.015, places: 3, thrash: 0.05))
    live(15)
    crowded = @seen.rate
    live(40)
    live(10)

    assert_operator @seen.rate, :>, 1.6 * crowded
  end

  def test_a_step_down_that_hurts_is_undone_and_not_repeated
    start(24, work(0.002, 0.2))

    assert_equal([[16, :probe], [24, :hurt]], live(200).map { |choice| [choice.threads, choice.reason] })
  end

  def test_a_hog_among_the_units_does_not_make_it_hunt
    start(16, work(0.01, 0.02, hogs: 0.01))
    live(60)

    assert_operator live(200).size, :<=, 2
    assert_operator @seen.utilisation, :>=, 0.95
  end

  # It fills the GVL, yet each of the pool's threads adds to the throughput.
  def test_a_hog_outside_the_pool_takes_no_threads_away
    [Tuning::Policy, Tuning::Adviser].each do |chooser|
      start(16, work(0.002, 0.01, rival: true), chooser:)
      live(100)

      assert_equal 16, @chooser.threads
    end
  end

  def test_light_load_no_load_and_short_bursts_change_nothing
    [proc { 15 }, proc { 0 }, proc { |second| second % 30 < 2 ? 120 : 5 }].each do |rate|
      start(16, work(0.01, 0.005, rate:))

      assert_empty live(200)
    end
  end

  def test_once_the_load_is_light_there_is_room_for_a_burst_again
    start(16, COMPUTING)
    live(30)

    assert_equal [:light], shift(work(0.02, 0.002, rate: proc { 5 }), 40).map(&:reason).uniq
    assert_equal 16, @pool.threads
  end

  def test_threads_that_are_all_stuck_get_company_at_once
    start(16, COMPUTING)
    live(30)

    assert_equal([3, 5, 8, 12, 16], shift(work(0.01, 60), 6).map(&:threads))
  end

  def test_it_enters_its_range_by_steps_and_stays_there
    start(16, WAITING, range: 4..6)

    assert_equal [11, 7, 6], live(3).map(&:threads)
    assert_equal [4, 6], [shift(COMPUTING, 60), shift(WAITING, 60)].flatten.map(&:threads).minmax
  end
end

class AdviserTest < SimulatedCase
  def test_advice_is_given_once_for_each_kind_of_work
    start(24, COMPUTING, chooser: Tuning::Adviser)

    assert_equal [2], live(100).map(&:threads)
    assert_includes 14..18, shift(WAITING, 40).last.threads
    assert_operator live(100).size, :<=, 1
  end

  def test_advice_under_light_load_keeps_the_count_and_says_what_would_do
    start(16, work(0.02, 0.002, rate: proc { 10 }), chooser: Tuning::Adviser)
    choices = live(100)

    assert_equal [16], choices.map(&:threads)
    assert_match(/the load is light.*held \d\d% .* holds it for [\d.]+ ms .* so 2 would fill it/, choices.first.why)
  end

  # Erlang's table: 5 erlangs lose 3.7% on 9 lines, and 1.8% on 10.
  def test_the_threads_needed_are_those_of_erlangs_table
    sample = Tuning::Sample.new(1, 1.0, 10, 0.1, 0.0, 0.1, 0.5)

    assert_equal [0.037, 0.018, 10], [sample.shortfall(9).round(3), sample.shortfall(10).round(3), sample.needed]
  end
end
