# frozen_string_literal: true

require "test_helper"
require "support/made_up_profile"
require "support/made_up_service"

class WhatifCommandTest < GvlCozTest
  def setup = write("app.gvlrec", MadeUpService.new.to_s)
  def whatif(*) = gvl_coz("whatif", *, "app.gvlrec")

  def test_with_no_options_it_ranks_targets_and_recommends_a_thread_count
    text = whatif("--all").out

    assert_match(/\APoint job.*Limit: Every thread is busy.*1\. Run 5 threads.*2\. The region db.*\+67%/m, text)
    assert_match(/^With region:db in half the time, throughput at job would change by \+67%/, text)
    assert_match(/^5 threads: .*^Assumed: a closed loop.*^  region:db +80%.*^  region:render.*^  16 +\+39\d%/m, text)
  end

  def test_a_change_is_priced_and_has_its_settings_as_keys
    result = whatif("--json", "--threads", "8", "--processes", "2", "--timeslice", "10")
    prediction, *rest = JSON.parse(result.out)["predictions"]

    assert_equal [nil, nil, "replay", 8, 2, 0.01, 16, []],
                 [*prediction.values_at(*%w[target speedup engine threads processes timeslice connections]), rest]
    assert_match(/8 database connections \(now 1\)/, whatif("--threads", "4", "--processes", "2").out)
  end

  def test_the_json_ranking_has_a_prediction_for_each_rank
    report = JSON.parse(whatif("--json").out)

    assert_equal(%w[region:db region:render], report["ranking"].map { _1["target"] })
    assert_equal report["ranking"].first["gain"], report["predictions"].first.dig("throughput", "change")
    assert_equal [5, 0], [report["sizing"].first["recommended"], report["dropped_events"]]
  end

  def test_bad_input_and_bad_usage_have_their_own_exit_statuses
    { %w[--target region:bd] => [1, /nearest names: region:db/], %w[--speedup 50] => [2, /needs a --target/],
      %w[--threads 0] => [2, /from 1 to/], %w[--target region:db --speedup 0.5] => [2, /--speedup 50/],
      %w[--traffic lots] => [2, /--traffic/] }.each do |arguments, (status, message)|
      result = whatif(*arguments)

      assert_equal [status, "", 1], [result.status.exitstatus, result.out, result.err.lines.size], result
      assert_match message, result.err
    end
  end

  def test_a_profile_flags_a_replay_that_disagrees_with_it
    live = MadeUpProfile.new({ "region:db" => 0.0, "region:render" => 0.11 }).to_s
    recording = GvlCoz::Recording.load(File.join(folder, "app.gvlrec"))
    predictions = %w[region:db region:render].map { |target| recording.what_if(speedup: { target => 0.5 }).to_h }
    replay = { type: "replay", run: JSON.parse(live.lines.first)["run"], visits: 200, predictions: }
    profile = GvlCoz::Profile.load(write("app.jsonl", "#{live}#{JSON.generate(replay)}\n"))

    assert_equal(%i[live live replay replay], profile.to_h[:predictions].map { _1[:engine] })
    assert_equal 1, codes(profile).count("engines_disagree")
    assert_match(/^By replay of the first seconds\n.*region:db +25% +50% +\+67%.*For region:db, live/m, profile.to_s)
  end
end
