# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"

class IntervalsTest < GvlCozTest
  def made_up(changes = { "region:db" => 0.0, "region:render" => 0.25, "region:cache" => -0.1 }, **)
    MadeUpProfile.new(changes, **)
  end

  def test_intervals_cover_the_truth_at_least_nine_times_in_ten
    predictions = (1..100).map do |seed|
      made_up({ "region:db" => 0.25 }, rounds: 8, rate: 120, noise: 0.06, seed:).profile.predict("region:db")
    end
    { throughput: 0.25, mean: -0.2, p50: -0.2, p95: -0.2 }.each do |metric, truth|
      estimates = predictions.map { |prediction| prediction[metric] }.select(&:change)

      assert_operator estimates.count { |each| (each.low..each.high).cover?(truth) }, :>=, 90, metric
    end
  end

  def test_rounds_that_agree_by_luck_do_not_make_a_target_sure
    useless = %w[a b c lucky].to_h { |name| ["region:#{name}", 0.0] }
    profile = made_up(useless, rounds: 4, noise: 0.0).each_experiment do |record|
      next unless record[:target]

      record[:points]["job"][:visits] += record[:target] == "region:lucky" || record[:round].odd? ? 40 : -40
    end.profile

    assert_in_delta 0.2, profile.predict("region:lucky").throughput.change, 0.01
    assert_equal :inconclusive, profile.predict("region:lucky").verdict
  end

  def test_a_biased_placebo_widens_the_intervals
    profile = made_up(placebo: -0.1).profile

    assert_includes codes(profile), "placebo_bias"
    assert_operator profile.predict("region:db").throughput.high, :>, 0.07
  end

  # One worker wins what the other loses, so only their sum says anything.
  def test_the_round_of_processes_in_step_is_one_sample
    apart, together = [nil, "crew"].map do |crew|
      records = [1, -1].flat_map do |side|
        worker = made_up({ "region:db" => 0.0 }, noise: 0.002, seed: 2 + side).each_experiment do |record|
          record[:crew] = crew
          record[:points]["job"][:visits] += 40 * side * (record[:round].odd? ? 1 : -1) if record[:target]
        end
        worker.records
      end
      GvlCoz::Profile.from_records(records).predict("region:db").throughput.then { _1.high - _1.low }
    end

    assert_operator apart, :>, 0.1
    assert_operator together, :<, apart / 4
  end
end
