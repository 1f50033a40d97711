# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"
require "support/reporting"

class GateCommandTest < GvlCozTest
  include Reporting

  # Each line of the action is `moved` lines further down.
  def action(name, *more, moved: 0, pace: 1)
    at = ->(line) { "#{name} app/#{name.downcase[/\w+/]}.rb:#{line + moved}" }
    [*%w[parse price sort].map.with_index(3) { |call, line| [:run, 2 * pace, at[line], "Shop##{call} app/shop.rb:2"] },
     [:query, 1, at[7], "PG::Connection#exec"], *more.map { |kind, time, line, call| [kind, time, at[line], call] }]
  end

  def app(name, kinds, seconds: 0.8, root: "/app/", version: 2, **header)
    folders = { root:, ours: "/gem", foreign: [] }
    write(name, MadeUpApp.new(seconds:, version:, folders:, **header).threads(2, kinds).to_s)
  end

  def usual(**) = { "posts#show" => action("Posts#show", **), "tags#index" => action("Tags#index", **) }
  def before = @before ||= app("before.gvlrec", usual)
  def repeats(**) = action("Posts#show", *[[:query, 0.1, 5, "PG::Connection#exec"]] * 9, **)
  def n_plus_one(**) = app("after.gvlrec", usual(moved: 2).merge("posts#show" => repeats(moved: 2)), **)
  def gate(*) = command("diff", "--fail-above", "10", *)

  def test_a_regression_exits_with_3_and_names_the_line_that_added_to_it
    result = gate(before, n_plus_one)

    assert_equal [3, "gvl_coz: 1 of 2 labels regressed by more than 10%.\n"], [result.status, result.err]
    assert_includes squeeze(result.out), "posts#show - Queries for each unit went from 1.0 to 10.0: +900% (+900 to " \
                                         "+900). Most of the rise is at calls:app/posts.rb:7 (Posts#show)."
  end

  def test_json_has_the_regressions_and_only_the_flag_changes_the_status
    after = app("after.gvlrec", usual.merge("tags#index" => action("Tags#index", [:run, 3, 9, "Digest#update"])))
    plain = json("diff", before, after)

    assert_equal([["request", "tags#index", "held", "line:app/tags.rb:9"]],
                 plain["regressions"].map { _1.values_at("point", "label", "metric", "target") })
    assert_equal([3, plain], gate("--json", before, after).then { [_1.status, JSON.parse(_1.out)] })
    assert_match(/\A### gvl_coz: 1 of 2 labels regressed/, output("diff", "--markdown", before, after))
    assert_equal([0, 3], %w[posts#show tags#index].map { gate("--label", _1, before, after).status })
  end

  def test_the_same_code_on_a_slower_machine_passes_and_does_not_hurt
    after = app("after.gvlrec", usual(pace: 1.33, moved: 4), seconds: 2, root: "/")
    before = app("before.gvlrec", usual, seconds: 2)
    result = gate("--json", before, after)
    real = JSON.parse(result.out).dig("points", 0, "metrics", "throughput", "real")

    assert_in_delta(-0.25, real["change"], 0.02)
    assert_equal [0, "inconclusive"], [result.status, real["verdict"]]
    assert_operator real["high"], :>=, 0
  end

  def test_a_database_that_is_slower_for_every_label_neither_hurts_nor_helps
    slow = app("slow.gvlrec", usual.transform_values { [*_1.first(3), [:query, 12, *_1.last.drop(2)]] }, seconds: 1.5)
    reals = [[before, slow], [slow, before]].map { json("diff", *_1).dig("points", 0, "metrics", "throughput", "real") }

    assert_equal([[true, "inconclusive"]] * 2, reals.map { [(_1["low"] * _1["high"]).positive?, _1["verdict"]] })
    assert_match(/No label's own costs surely explain that/, output("diff", before, slow))
  end

  def test_labels_that_are_new_or_gone_are_listed
    result = gate(before, app("after.gvlrec", [usual.first, usual.first, ["a", action("A#b")]]))

    assert_equal 0, result.status
    assert_match(/2 more could not be judged.*Not judged: a\. New.*Not judged: tags#index\. Gone/m, result.out)
  end

  def test_one_method_is_no_clock_so_its_rise_is_only_suspected_and_its_fall_is_a_gain
    paths = [2, 4].map do |time|
      calls = %w[JSON.parse String#gsub Array#sort].map { [:run, time, "Job#run app/job.rb:3", _1] }
      app("#{time}.gvlrec", { "Job" => [*calls, [:query, 1, "Job#run app/job.rb:4"]] }, seconds: 1.5)
    end

    assert_match(/may have regressed.* from 6\.\d ms to 1[12]\.\d ms: \+\d+% \(.*?\)\. /, squeeze(gate(*paths).out))
    assert_equal "helps", json("diff", *paths.reverse).dig("points", 0, "metrics", "throughput", "real", "verdict")
  end

  def test_too_little_data_is_not_a_pass
    result = gate(before, n_plus_one(seconds: 0.05))

    assert_equal [1, "gvl_coz: Too little data to judge, so this is not a pass.\n"], [result.status, result.err]
    assert_match(/Not judged: .*Too few units/, result.out)
  end

  def test_an_old_recording_is_judged_on_what_it_has
    result = gate(app("old.gvlrec", usual, version: 1), n_plus_one)

    assert_equal 0, result.status
    assert_includes squeeze(result.out), "do not show them: queries, releases, allocations, time blocked."
  end

  def test_releases_in_one_folder_are_compared
    app("before.gvlrec", usual, release: "v1")
    n_plus_one(release: "v2", wall: 10**12, pid: 2)

    assert_equal [3, 0], [gate(folder).status, gate("--release", "v2", "--release", "v1", folder).status]
  end

  def profile(name, labels, slower: 1)
    made = MadeUpProfile.new({}, rounds: 12, rate: 100, labels:, seed: name.sum)
    made.each_experiment do |record|
      own = record.dig(:points, "job", :labels)
      own["a"] = own["a"].merge(times: own["a"][:times].map { _1 * slower })
    end
    write(name, made.to_s)
  end

  def test_profiles_are_judged_by_time_held_beside_other_labels
    statuses = [[%w[a b c d], 1], [%w[a b c d], 1.4], [%w[a], 1.4]].map do |labels, slower|
      gate(profile("before.jsonl", labels), profile("after.jsonl", labels, slower:)).status
    end

    assert_equal [0, 3, 1], statuses
  end

  def test_markdown_keeps_names_as_text
    name = "`a|b\n@team <img src=x> [c](d)\\|"
    paths = [action("Posts#show"), repeats].map.with_index { |steps, index| app("#{index}.gvlrec", { name => steps }) }
    text = gate("--markdown", *paths).out

    assert_includes text, "\n- `` `a|b\\n@team <img src=x> [c](d)\\| ``\n"
    assert_includes text, "\n| `` `a\\|b\\n@team <img src=x> [c](d)\\x5C\\| `` | "
    refute_match(/@team|<img/, text.gsub(/(`+).*?\1/, ""))
  end

  def test_markdown_fits_a_comment
    gate = GvlCoz.const_get(:Diff)::Gate
    sides = [1, 9].map do |calls|
      costs = GvlCoz.const_get(:Diff)::Costs.new
      8.times { costs.rows << costs.class::Row.new(1, 0.01, nil, nil, nil, calls, nil, nil, []) }
      { "request" => (1..150).to_h { |number| ["#{number}#{"é" * 300}", costs] } }
    end
    text = GvlCoz.const_get(:Reports)::GateMarkdown.new(gate.new(*sides, 0.1), []).to_s

    assert_operator text.bytesize, :<, 65_536
    assert_match(%r{150 of 150 labels.*And \d+ more.*</details>\n\z}m, text)
  end

  # Active Record's preloader makes queries with several names at one stack, and either may be the commonest.
  def test_a_place_does_not_depend_on_the_name_of_its_query
    track = GvlCoz::Recording.load(before).tracks.first
    paths = GvlCoz.const_get(:Replay)::ProcessModel.new(track, "request", nil, nil).paths
    sites = ["Tag Load", "Post Load"].map { GvlCoz.const_get(:Diff)::Site.at(paths, 2, _1) }

    assert_equal [["Tag Load", "Post Load"], 1], [sites.map(&:name), sites.uniq(&:place).size]
  end

  def test_bad_options_are_bad_usage
    { %w[--fail-above 0.1] => /write 10/, %w[--fail-above -5] => /whole percentage/, %w[--fail-above ten] => /not ten/,
      %w[--fail-above 1001] => /to 1000/, %w[--json --markdown] => /not both/ }.each do |arguments, message|
      result = command("diff", *arguments, "a", "b")

      assert_equal 2, result.status
      assert_match message, result.err
    end
  end
end
