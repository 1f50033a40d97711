# frozen_string_literal: true

require "test_helper"
require "support/made_up_queue"
require "support/reporting"

class PlanCommandTest < GvlCozTest
  include Reporting

  GOAL = %w[--rate 500 --p95 100 --cores 2].freeze

  def queue(name = "app.gvlrec", **options)
    write(name,
          MadeUpQueue.new(computes: true, server: "Puma::Server#run", ending: { resident: 10**8 }, **options).to_s)
  end

  def test_the_json_has_the_plan_that_ruby_gives
    plan = json("plan", *GOAL, "--price", "40", "--spare", "10", queue)
    own = GvlCoz::Recording.load(queue).plan(rate: 500, p95: 0.1, cores: 2, price: 40, spare: 0.1)

    assert_equal JSON.parse(JSON.generate(own.to_h)), plan
    assert_equal ["gvl_coz.plan", 1, 4, 160],
                 [*plan.values_at("format", "version"), *plan["best"].values_at("hosts", "cost")]
    assert_empty %w[hosts processes threads p95 capacity utilisation connections memory cost] - plan["best"].keys
    assert_equal plan["best"]["p95"].values.sort, plan["best"]["p95"].values_at("low", "value", "high")
  end

  def test_the_text_has_the_answer_the_lines_and_what_it_assumes
    text = output("plan", *GOAL, "--html", path = File.join(folder, "plan.html"), queue(point: "a\e[2J"))

    assert_match(/^Run 4 hosts, each with 2 processes of 1 thread\./, text)
    assert_match(/^In config.puma.rb:\n  workers 2\n  threads 1, 1$/, text)
    assert_match(/The balancer .* The database/m, text)
    refute_includes text, "\e"
    curves = page_data(path).dig("plan", "curves")

    assert_equal 3, curves.size
    assert_operator curves.first["p95"].last["value"], :>, 3 * curves.first["p95"].first["value"]
  end

  def test_a_folder_is_planned_for_its_busiest_point
    queue("web.gvlrec")
    queue("jobs.gvlrec", point: "job", units: 200, pid: 2)
    plan = json("plan", "--rate", "5", "--p95", "1ms", "--cores", "1", folder)

    assert_equal ["request", nil, %w[unit_too_slow more_points]],
                 [*plan.values_at("point", "best"), plan["warnings"].map { _1["code"] }]
  end

  def test_bad_usage_and_bad_input_name_their_cause
    { ["plan", "--rate", "5", queue] => [2, /lacks --p95 and --cores/], ["plan", *GOAL] => [2, /needs a recording/],
      ["plan", *GOAL, "--rate", "-1", queue] => [2, /--rate, .* must be from/],
      ["plan", *GOAL, "--spare", "0.25", queue] => [2, /--spare takes a whole percentage/],
      ["plan", *GOAL, "--cores", "1.5", queue] => [2, /--cores 1.5/],
      ["plan", *GOAL, "--point", "job", queue] => [1, /no point "job"/],
      ["plan", *GOAL, "--label", "x", queue] => [1, /no label "x"/],
      ["plan", *GOAL, fleet_profile] => [1, /profile/],
      ["report", *GOAL, queue] => [2, /only with --html/] }.each do |arguments, (status, words)|
      result = command(*arguments)

      assert_equal status, result.status, result
      assert_match words, result.err
    end
  end
end
