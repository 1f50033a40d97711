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

  def test_delays_that_slow_the_work_are_owned_up_to
    slowed = made_up.each_experiment { |record| record[:held] *= 1.3 if record[:target] == "region:db" }.profile

    assert_equal ["work_slowed"], codes(slowed)
    assert_match(/region:db at 50%.* 30% longer/, slowed.warnings.first.message)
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
