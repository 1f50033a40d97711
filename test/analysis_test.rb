# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"

class AnalysisTest < GvlCozTest
  CHANGES = { "region:db" => 0.0, "region:render" => 0.25, "region:cache" => -0.1 }.freeze

  def made_up(changes = CHANGES, **) = MadeUpProfile.new(changes, **)

  def test_predictions_find_the_truth
    profile = made_up.profile
    render = profile.predict("region:render", speedup: 0.5)

    assert_in_delta 0.25, render.throughput.change, 0.02
    assert_in_delta 400, render.throughput.baseline, 5
    assert_in_delta 0.029, render.latency.p95.baseline, 0.001
    %i[mean p50 p95 p99].each { |metric| assert_in_delta(-0.2, render.latency.public_send(metric).change, 0.025) }
    assert_equal %i[no_effect helps hurts], profile.predictions.map(&:verdict)
    assert_empty profile.warnings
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

  def test_the_ranking_is_best_first_by_any_metric
    profile = made_up.profile

    assert_equal %w[region:render region:db region:cache], profile.ranking.map(&:target)
    assert_in_delta 0.25, profile.ranking.first.share
    assert_in_delta 0.2, profile.ranking(by: :p95).first.gain, 0.03
    assert_raises(ArgumentError) { profile.ranking(by: :p42) }
  end

  def test_a_placebo_that_gains_withholds_every_change
    profile = made_up(placebo: 0.6).profile

    assert_equal [:arrival_limited], profile.predictions.map(&:verdict).uniq
    assert_equal [[:p95, nil]], profile.ranking.map { |rank| [rank.by, rank.gain] }.uniq
    assert_equal ["arrival_limited"], codes(profile)
  end

  def test_a_backlog_left_by_the_delays_is_arrival_limited
    backlogged = made_up({ "region:db" => 0.25 }, rounds: 10)
    ramped_up = made_up({ "region:db" => 0.25 }, rounds: 10)
    4.times { backlogged.add("opening", 0, -0.15) && ramped_up.add("opening", 0, -0.6) }

    assert_equal(%i[arrival_limited helps], [backlogged, ramped_up].map do |each|
      each.profile.predict("region:db").verdict
    end)
  end

  def test_a_biased_placebo_widens_the_intervals
    profile = made_up(placebo: -0.1).profile

    assert_includes codes(profile), "placebo_bias"
    assert_operator profile.predict("region:db").throughput.high, :>, 0.07
  end

  def test_a_small_profile_says_how_much_longer_to_run
    profile = made_up(rounds: 2).profile

    assert_equal [[:inconclusive, nil]], profile.predictions.map { |each| [each.verdict, each.throughput.change] }.uniq
    assert_match(/Run for about \d+ s/, profile.warnings.first.message)
  end

  def test_a_rare_point_does_not_silence_a_frequent_one
    rare = made_up.each_experiment do |record|
      record[:points]["export"] = { visits: 1, visits_so_far: 5 } if record[:round] == 3
    end
    profile = rare.profile

    assert_equal(%i[helps inconclusive], %i[job export].map do |point|
      profile.predict("region:render", point:).verdict
    end)
    assert_equal ["too_few_visits"], codes(profile)
    assert_raises(ArgumentError) { profile.predict("region:render") }
  end

  def test_latency_is_withheld_when_slow_units_were_dropped
    profile = made_up.each_experiment { |record| record[:points]["job"][:latency][:straddled] = 6 }.profile
    latency = profile.predict("region:render").latency

    assert_equal %i[helps inconclusive], [latency.p50.verdict, latency.p95.verdict]
    assert_includes codes(profile), "units_too_long"
  end

  def test_capped_experiments_and_preemption_are_owned_up_to
    profile = made_up.each_experiment do |record|
      record[:preempted] = 0.4
      record.merge!(capped: true, elapsed: 0.01) if record[:round] == 1 && record[:target]
    end.profile

    assert_equal %w[experiments_discarded preemption_bias], codes(profile)
    assert_in_delta 0.25, profile.predict("region:render").throughput.change, 0.02
  end

  def test_processes_side_by_side_add_up_and_later_runs_average
    first = made_up.records
    beside, after = [1000.0, 9000.0].map { |wall| made_up(rate: 200, seed: 2, header: { wall: }).records }
    rates = [beside, after].map { |second| GvlCoz::Profile.from_records(first + second).predict("region:render").throughput }

    assert_equal([600, 300], rates.map { |rate| rate.baseline.round(-1) })
    rates.each { |rate| assert_in_delta 0.25, rate.change, 0.02 }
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

  def test_an_event_that_was_entered_but_never_tried_is_not_ranked
    records = made_up({ "event:tried" => 0.2 }).records
    records.last["regions"] += ["event:untried", "db"]

    assert_equal %w[event:tried region:db], GvlCoz::Profile.from_records(records).ranking.map(&:target)
  end

  def test_asking_for_what_was_not_measured_names_what_was
    profile = made_up.profile

    assert_match(/region:render/, assert_raises(ArgumentError) { profile.predict("region:rendr") }.message)
    assert_match(/0\.5/, assert_raises(ArgumentError) { profile.predict("region:db", speedup: 0.25) }.message)
  end
end
