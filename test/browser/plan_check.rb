# frozen_string_literal: true

require_relative "browser_case"

# The plan, on a page of its own and at the head of the report.
class PlanCheck < BrowserCase
  MARKUP = "</script><img src=x onerror=alert(1)>"
  GOAL = %w[--rate 900 --p95 60 --cores 2].freeze

  def test_it_draws_the_p95_against_the_load_for_the_best_few
    path = File.join(folder, "plan.html")
    plan = json("plan", *GOAL, "--html", path, server_recording(point: MARKUP))
    browser.visit(path)

    assert_match(/\ARun #{plan["best"]["hosts"]} hosts/, browser.texts("p.plan").first)
    assert_includes browser.texts("#plan .note").first, MARKUP
    assert_equal([3, 1, 0], ["#plan .legend span", "#plan canvas", "img"].map { browser.texts(_1).size })
    assert_fits
  end

  def test_the_report_opens_with_it_and_says_when_there_is_none
    browser.visit(page(*GOAL, "--p95", "1", server_recording))

    assert_equal "plan", browser.evaluate("document.querySelector('section').id")
    assert_match(/\ANothing meets this goal. Even with a process to itself/, browser.texts("p.plan").first)
  end
end
