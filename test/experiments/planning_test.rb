# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"
require "gvl_coz/experiments/worker"

class PlanningTest < GvlCozTest
  EXPERIMENTS = GvlCoz.const_get(:Experiments)

  def test_screening_keeps_the_best_of_forty_and_the_heaviest
    kept = (1..50).count do |seed|
      random = Random.new(seed)
      shortlist = EXPERIMENTS::Shortlist.new.tap { |list| list.offer(Array.new(40) { |number| "t#{number}" }) }
      while shortlist.screening?
        shortlist.score(shortlist.to_screen.to_h do |name|
          [name, random.rand(-0.15..0.15) + (name == "t20" ? 0.2 : 0)]
        end)
      end
      shortlist.finalists.size == 6 && (%w[t0 t20] - shortlist.finalists).empty?
    end

    assert_operator kept, :>=, 48
  end

  # A pace that has seen so many units a second, each taking 0.4 s.
  def budget(seconds, rate:, asked: nil)
    pace = EXPERIMENTS::Pace.new
    pace.observe("elapsed" => 10.0, "work" => 4.0 * rate, "wakeups" => 0,
                 "points" => { "job" => { "visits" => 10 * rate, "latency" => { "count" => 1, "sum" => 0.4 } } })
    EXPERIMENTS::Budget.new(seconds, pace, asked)
  end

  def test_slow_units_get_as_many_targets_as_there_is_time_for
    counts = [110.0, 300.0, Float::INFINITY].map { |seconds| budget(seconds, rate: 20).targets }

    assert_equal [3, 9, nil], counts
    assert_in_delta 1.5, budget(110.0, rate: 20).experiment, 0.1
    assert_nil budget(110.0, rate: 20).shortfall
  end

  def test_a_plan_that_cannot_fit_says_how_long_it_needs
    assert_in_delta 370, budget(110.0, rate: 1).shortfall, 30
    assert_operator budget(110.0, rate: 20, asked: 40).shortfall, :>, 300
  end

  # Each window has about ten units, which hold the GVL throughout; their count is mostly luck.
  def few_units(mix: 1.0)
    random = Random.new(1)
    MadeUpProfile.new({ "region:db" => 0.2 }, rounds: 12, rate: 20).each_experiment do |record|
      point = record[:points]["job"]
      point[:visits] = (point[:visits] * random.rand(0.7..1.3) * (record[:target] ? mix : 1)).round
      point[:latency][:times] = [0.025 * point[:latency][:count], 0, 0, 0]
    end.profile.predict("region:db").throughput
  end

  def test_few_unequal_units_are_measured_by_the_work_that_they_did
    assert_in_delta 0.2, few_units.change, 0.02
    assert_operator few_units.high - few_units.low, :<, 0.08
  end

  def test_a_change_in_the_mix_of_units_is_still_counted
    assert_in_delta 1.4, few_units(mix: 2).change, 0.4
  end

  # Twice as fast in half of the run takes away a quarter of its time.
  def test_a_gain_in_one_phase_is_spread_over_the_whole_run
    profile = MadeUpProfile.new({ "region:load" => 1.0 }, rounds: 40).each_experiment do |record|
      next if record[:round] <= 20

      record[:regions] = {}
      record[:points]["job"][:visits] = 200
    end.profile

    assert_in_delta 1 / 3.0, profile.predict("region:load").throughput.change, 0.03
    assert_equal ["one_phase"], codes(profile)
  end
end
