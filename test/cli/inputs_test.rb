# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"
require "support/reporting"

# Files from several runs, and from both engines.
class InputsTest < GvlCozTest
  include Reporting

  SECOND = 1_000_000_000
  STEPS = { nil => [[:run, 2], [:wait, 8]] }.freeze

  # It begins `at` seconds after the first could have.
  def recording(name, at:, seconds: 2, point: "request", **header)
    made = MadeUpApp.new(seconds:, wall: (at * SECOND).round, **header).threads(1, STEPS, point:)
    write("#{name}.gvlrec", made.to_s)
  end

  def runs(report) = report["warnings"].find { |warning| warning["code"] == "several_runs" }&.fetch("message")
  def pids(report) = report["processes"].map { |process| process["pid"] }.sort

  def test_only_the_latest_run_is_replayed_and_the_warning_names_them_all
    paths = [recording("new", at: 90, pid: 3), recording("old", at: 0, pid: 1), recording("beside", at: 91, pid: 4)]

    %w[whatif report].each do |name|
      report = json(name, *paths)

      assert_equal [3, 4], pids(report)
      assert_match(/2 runs.* used: new.gvlrec and 1 more \(1970-01-01 00:01:30 UTC\). Left out: old.gvlrec/,
                   runs(report))
    end
  end

  def test_each_point_comes_from_its_own_latest_run
    report = json("whatif", recording("web", at: 0, pid: 1), recording("jobs", at: 60, pid: 2, point: "job"),
                  write("idle.gvlrec", MadeUpRecording.new(pid: 3, wall: 99 * SECOND).to_s))

    assert_equal [1, 2], pids(report)
    assert_match(/Left out: idle.gvlrec/, runs(report))
  end

  def test_what_belongs_together_is_one_run
    first = recording("first", at: 0, pid: 1, parent: 9)
    children = [20, 21].map { |pid| recording("child#{pid}", at: pid - 20, seconds: 0.5, pid:, parent: 8) }
    later = recording("later", at: 60, pid: 5)
    together = [[first, recording("daemon", at: 2.5, pid: 2, parent: 1)], children,
                [first, write("dump", File.binread(first))],
                [write("both", File.binread(first) + File.binread(later))]]

    together.each { |paths| refute_includes codes(GvlCoz::Recording.load(paths)), "several_runs", paths }
    assert_includes codes(GvlCoz::Recording.load(first, recording("again", at: 2.5, pid: 2, parent: 9))), "several_runs"
  end

  def test_repeated_profiles_are_pooled_with_a_word
    paths = [1000.0, 1001.0, 5000.0].map.with_index(1) do |wall, seed|
      write("#{seed}.jsonl", MadeUpProfile.new({ "region:db" => 0.2 }, rounds: 4, seed:, header: { wall: }).to_s)
    end
    report = json("report", *paths)

    assert_equal [3, nil], [report["processes"].size, runs(json("report", *paths.first(2)))]
    assert_match(/2 runs, and all were used: 1.jsonl and 1 more .*, 3.jsonl/, runs(report))
  end

  def profile(rounds) = write("app.jsonl", MadeUpProfile.new({ "region:db" => 0.3 }, rounds:, point: "request").to_s)

  def test_the_engine_that_has_an_answer_leads
    { [1, 3] => %w[replay region:render], [10, 3] => %w[live region:db], [10, 0.02] => %w[live region:db] }
      .each do |(rounds, seconds), expected|
      paths = [profile(rounds), server_recording(seconds:)]
      report = json("report", *paths)

      assert_equal expected, [report.dig("answers", 0, "engine"), report.dig("ranking", 0, "target")]
      assert_match(/#{expected.last} .*half/, report.dig("answers", 0, "text"))
      text = squeeze(output("report", *paths))

      assert_match(expected.first == "live" ? /If region:db ran/ : /render.* The experiments have no answer yet/, text)
    end
  end

  def test_a_profiles_own_replay_answers_where_its_experiments_cannot
    replayed = GvlCoz::Recording.load(server_recording).what_if(speedup: { "region:render" => 0.5 }).to_h
    live = MadeUpProfile.new({ "region:db" => 0.0, "region:render" => 0.3 }, rounds: 1, point: "request")
    replay = { type: "replay", run: "run1", visits: 200, predictions: [replayed] }
    report = json("report", write("app.jsonl", "#{live}#{JSON.generate(replay)}\n"))

    assert_equal %w[replay region:render], [report.dig("answers", 0, "engine"), report.dig("ranking", 0, "target")]
  end
end
