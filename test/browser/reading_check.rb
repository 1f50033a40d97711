# frozen_string_literal: true

require_relative "browser_case"

# Whether a new user can read the page: on paper, on a phone, with many labels, and where figures are missing.
class ReadingCheck < BrowserCase
  LABELS = (1..300).map { "endpoint#{_1}#show" }.freeze

  # What is wrong with the layout, and how much of the page is in it.
  ON_PAPER = <<~JS
    ((all) => ({
      width: document.body.offsetWidth, rows: all("#units tbody tr").length,
      closed: all("details:not([open], td *)").length,
      clipped: all("table, pre, .uplot, .flame svg").filter((each) => each.getBoundingClientRect().right >
        each.closest(".card").getBoundingClientRect().right).map((each) => each.closest("section").id),
      grids: all(".stack, .card, .pair, .curves").filter((each) => getComputedStyle(each).display !== "block").length,
      undrawn: all(".chart").filter((each) => !each.querySelector("canvas")).length,
      page: getComputedStyle(document.body).backgroundColor,
    }))((selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility()))
  JS

  def labels = browser.texts("#units tbody th")

  def type_into(selector, text)
    browser.click(selector, "")
    browser.press(*text.chars)
  end

  def test_it_prints_every_row_within_the_paper_and_then_goes_back
    long = LABELS.first(40).map { "admin/product_variants/#{_1}" }
    recording = server_recording(labels: long, regions: %w[render_the_whole_page db])
    browser.visit(page(fleet_profile, recording), dark: true)
    browser.click("#units label", "Recording")
    before = browser.evaluate("[document.body.innerText, document.documentElement.dataset.theme]")
    printed = browser.print_to("#{folder}/report.pdf", ON_PAPER)

    assert_equal({ "width" => 690, "rows" => 41, "closed" => 0, "clipped" => [], "grids" => 0, "undrawn" => 0,
                   "page" => "rgb(255, 255, 255)" }, printed)
    assert_equal before, browser.evaluate("[document.body.innerText, document.documentElement.dataset.theme]")
  end

  def test_the_causes_and_the_flame_graph_fit_the_paper
    browser.visit(shop_page)
    root = "document.querySelector('.flame rect').getBBox().width / document.querySelector('.flame').offsetWidth"
    layout, filled = browser.print_to("#{folder}/report.pdf", "[#{ON_PAPER}, #{root}]")

    assert_equal [[], 0, 1], [*layout.values_at("clipped", "closed"), filled.round(2)]
  end

  def test_three_hundred_labels_keep_their_blame_and_can_be_filtered_and_sorted
    browser.visit(page(server_recording(labels: LABELS, seconds: 8)))

    assert_equal "endpoint1#show > render", browser.texts(".holders tbody th").first
    refute_includes browser.texts("#contention").first, "(other)"
    type_into(".holders input", "t299#")

    assert_match(/\Aendpoint299#show/, browser.texts(".holders tbody th").join)
    browser.click("#units .sort", "Units")
    browser.click("#units .sort", "Units")

    assert_equal ["1"], browser.texts("#units tbody td:nth-child(2)").first(1)
    browser.click("#units .sort", "Label")
    type_into("#units input[type=search]", "t29")

    assert_equal [29, *290..299].map { "endpoint#{_1}#show" }, labels
  end

  def test_the_matrix_has_all_of_a_holders_blame_though_the_page_leaves_pairs_out
    path = server_recording(labels: LABELS, seconds: 8)
    blame = json("report", path)["blame"]
    browser.visit(page(path))
    cells = browser.texts(".matrix td").map { _1.end_with?(" ms") ? _1.to_f / 1000 : _1.to_f }

    assert_operator blame.size, :>, 1000
    assert_in_epsilon blame.sum { _1["seconds"] }, cells.sum, 0.02
  end

  def test_a_withheld_percentile_has_its_reason
    browser.visit(page(write("few.jsonl", MadeUpProfile.new({ "region:db" => 0.3 }, rounds: 6, rate: 20).to_s)))
    browser.click("#targets label", "p99")

    assert_match(/no figures for p99 latency.*Too few units/, browser.texts("#targets .withheld").join)
    browser.click("#targets label", "Mean")

    assert_empty browser.texts("#targets .withheld")
  end

  def test_a_recording_says_why_it_has_no_p95_for_targets_labels_or_thread_counts
    browser.visit(page(server_recording(seconds: 11, render: 0.15, query: 0.2)))
    browser.click("#targets label", "p95")

    %w[#targets #units #sizing].each { assert_match(/p95.*it takes 100/, browser.texts("#{_1} .withheld").join) }
  end

  def test_dashes_are_not_blamed_on_too_few_units_when_units_outlasted_the_experiments
    profile = MadeUpProfile.new({ "region:db" => 0.3 }, rounds: 8, rate: 2000, labels: %w[a b])
    profile.each_experiment do |experiment|
      point = experiment[:points]["job"]
      [point[:latency], *point[:labels].values].each { _1[:straddled] = (_1[:count] * 0.018).round }
    end
    browser.visit(page(write("long.jsonl", profile.to_s)))
    browser.click("#targets label", "p95")

    %w[#targets #units].each { assert_match(/p95.*outlasted an experiment/, browser.texts("#{_1} .withheld").join) }
    refute_match(/too few units/i, browser.texts("#targets, #units").join)
  end

  def test_the_table_begins_with_the_headlines_target_though_an_unsure_one_seems_larger
    profile = MadeUpProfile.new({ "region:sure" => 0.1, "region:wild" => 0.0 }, rounds: 8, noise: 0.005)
    profile.each_experiment do |experiment|
      next unless experiment[:target] == "region:wild"

      experiment[:points]["job"][:visits] = experiment[:round].even? ? 500 : 60
    end
    browser.visit(page(write("wild.jsonl", profile.to_s)))

    assert_equal "region:sure", browser.texts("#answer .fix code").first
    assert_match(/\Aregion:sure.*helps region:wild.*\+\d\d+%.*inconclusive\z/, ranking.join(" "))
  end

  def test_the_table_begins_with_the_headlines_target_though_replay_promises_more_for_another
    profile = MadeUpProfile.new({ "region:db" => 0.1 }, rounds: 8, noise: 0.005, point: "request")
    browser.visit(page(write("db.jsonl", profile.to_s), server_recording))

    ["#answer .fix code", "#targets .uneven th code"].each { assert_equal "region:db", browser.texts(_1).first }
  end

  def test_the_gvl_and_the_holders_that_are_no_threads_are_explained
    records = MadeUpProfile.new({ "region:db" => 0.3 }, rounds: 4).records
    waits = ["(gc)", "(hand-over)", "(other)"].map { [_1, nil, "worker", nil, 0.5] }
    records.last["blame"] = { waits:, holds: [] }
    browser.visit(page(write("blame.jsonl", records.map { "#{JSON.generate(_1)}\n" }.join)))

    assert_match(/GVL is Ruby's Global VM Lock/, browser.texts("header").first)
    assert_match(/\(gc\) is garbage.*\(hand-over\) is the time.*\(other\) is the rest/, browser.texts(".terms").join)
  end

  def test_a_phone_shows_the_timelines_lane_names_whole
    names = (1..4).map { "sidekiq.default/processor number #{_1}" }
    browser.visit(page(write("app.gvlrec", MadeUpServer.new(seconds: 0.5).to_s(names:))), width: 360)

    assert_equal names, browser.evaluate("[...document.querySelectorAll('.lanes > *')].filter((each) => " \
                                         "each.scrollWidth <= each.clientWidth).map((each) => each.textContent)")
  end
end
