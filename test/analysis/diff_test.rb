# frozen_string_literal: true

require "test_helper"
require "support/reporting"

class DiffTest < GvlCozTest
  include Reporting

  def recorded(name, **options) = server_recording(name, seconds: 5, **options)

  # The run after a change: everything is faster by `change`, and render takes `render` of its time in each unit.
  def profiles(change, render)
    before = MadeUpProfile.new({ "region:render" => 0.25, "region:db" => 0.0 }, rounds: 16, rate: 200)
    rate = 200 * (1 + change)
    after = MadeUpProfile.new({ "region:render" => 0.0, "region:db" => 0.0 }, rounds: 16, rate:, seed: 2)
    after.each_experiment { _1[:regions] = { "render" => 0.5 * render * (1 + change), "db" => 0.5 * (1 + change) } }
    [write("before.jsonl", before.to_s), write("after.jsonl", after.to_s)]
  end

  def point(*arguments) = json("diff", *arguments)["points"].first
  def throughput(*arguments) = point(*arguments).dig("metrics", "throughput")

  def test_it_finds_the_target_that_was_changed_and_sets_the_prediction_beside_the_result
    paths = [recorded("before.gvlrec"), recorded("after.gvlrec", render: 0.003)]
    found = point(*paths)

    assert_equal ["region:render", false], found["cause"].values_at("target", "stated")
    assert_in_delta 0.25, found.dig("cause", "speedup"), 0.02
    assert_in_delta 1 / 3.0, found.dig("metrics", "throughput", "real", "change"), 0.04
    assert_equal(%w[as_predicted] * 2, found["metrics"].values_at("throughput", "mean").map { _1["outcome"] })
    assert_match(/\AAt request, throughput changed by \+\d+% .* as predicted: \+\d+%/, output("diff", *paths))
  end

  def test_it_sees_a_change_of_thread_count
    found = point(recorded("before.gvlrec", threads: 1), recorded("after.gvlrec", threads: 2))

    assert_equal [nil, 2, "as_predicted"],
                 [*found["cause"].values_at("target", "threads"), found.dig("metrics", "throughput", "outcome")]
  end

  def test_profiles_say_whether_the_change_kept_its_promise
    outcomes = [0.25, 0.05, 0.6].map { |change| throughput(*profiles(change, 0.5))["outcome"] }

    assert_equal %w[as_predicted worse better], outcomes
  end

  def test_a_prediction_is_interpolated_and_never_extrapolated
    paths = profiles(0.11, 0.75)

    assert_in_delta 1 / 9.0, throughput(*paths).dig("predicted", "change"), 0.015
    assert_nil throughput("--target", "region:render", "--speedup", "80", *paths).dig("predicted", "change")
    assert_match(/no prediction for so large a speedup/,
                 output("diff", "--target=region:render", "--speedup=80", *paths))
  end

  def test_with_no_change_it_names_none
    paths = profiles(0.0, 1.0)

    assert_nil point(*paths).dig("cause", "target")
    assert_match(/changed by (0|[+-]1)%.*\nNo target's time fell/, output("diff", *paths))
  end

  def test_too_little_to_go_on_gives_no_change
    short = write("short.jsonl", MadeUpProfile.new({ "region:db" => 0.1 }, rounds: 2).to_s)

    assert_match(/\AToo few units finished at job.*Warning: \(before\) The run was too short/m,
                 output("diff", short, short))
  end

  def test_files_that_cannot_be_compared_say_why
    before, after = profiles(0.0, 1.0)
    other = write("other.jsonl", MadeUpProfile.new({}, rounds: 1, point: "order").to_s)
    refusals = { [before, server_recording(seconds: 0.1)] => [1, /two profiles or two/],
                 [before, other] => [1, /no point in common/],
                 ["--target", "region:typo", before, after] => [1, /nothing on region:typo/],
                 [before, "gone"] => [1, /gone/],
                 ["--target", "db", before, after] => [2, /region:NAME/],
                 ["--speedup", "5", before, after] => [2, /--target/] }
    refusals.each do |arguments, (status, message)|
      result = command("diff", *arguments)

      assert_equal [status, ""], [result.status, result.out]
      assert_match message, result.err
    end
  end
end
