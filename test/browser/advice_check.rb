# frozen_string_literal: true

require "shellwords"
require_relative "browser_case"

# What the page opens with, and its flame graph.
class AdviceCheck < BrowserCase
  HOSTILE = "<img/src=x/onerror=alert(1)>'(.*"

  def figure(estimate) = GvlCoz.const_get(:Figures).then { |figures| "#{figures.signed(estimate.change)}%" }
  def chosen = browser.texts("#flames .chosen").first
  def frames = browser.texts("#flames .d3-flame-graph-label")

  def test_it_opens_with_the_causes_then_the_changes_then_each_labels_fixes
    browser.visit(shop_page)
    report = json("report", "#{folder}/shop.gvlrec")
    plain = ->(rows, key = "text") { report[rows].map { _1[key].delete("`") } }

    assert_equal %w[causes changes fixes flames],
                 browser.evaluate("[...document.querySelectorAll('section')].map((each) => each.id)").first(4)
    assert_equal plain["causes"], browser.texts(".limit")
    assert_equal plain["causes", "cure"].map { "Cure: #{_1}" }, browser.texts(".cure")
    assert_equal plain["recommendations"], browser.texts(".changes li > div > p:first-child")
    assert_equal report["fixes"].select { _1["label"] }.map { _1["text"] }, browser.texts(".fixes li > p")
    assert_equal "4line 4 of views/_row.html.erb", browser.texts(".fixes mark").first
  end

  def test_the_changes_show_the_figures_that_they_are_ranked_by
    browser.visit(shop_page)
    gains = browser.texts(".changes .gain b").map(&:to_i)

    assert_operator gains.size, :>=, 3
    assert_equal gains.sort.reverse, gains
  end

  def test_a_templates_quote_marks_its_costly_line
    browser.visit(shop_page)
    marks = browser.evaluate("Object.fromEntries([...document.querySelectorAll('.curve')].map((each) => " \
                             "[each.querySelector('h4 code').textContent, each.querySelector('mark')?.textContent]))")

    assert_equal "12line 12 of views/_side.html.erb", marks.fetch("method:app/views/_side.html.erb")
  end

  def test_a_frame_shows_what_speeding_it_up_would_gain
    browser.visit(shop_page)
    recording = GvlCoz::Recording.load("#{folder}/shop.gvlrec")
    speedup = { "method:Order#total" => 0.5 }
    browser.click("#flames g", "Order#total")

    assert_includes chosen, "throughput would change by #{figure(recording.what_if(speedup:).throughput)}"
    browser.click("#flames label", "orders#show")
    browser.click("#flames g", "Order#total")

    assert_includes chosen, "mean latency for orders#show would change by " \
                            "#{figure(recording.what_if(speedup:, label: "orders#show")[:mean])}"
    refute_match(/ProductsController/, frames.join)
  end

  def test_the_time_can_be_switched_and_any_other_frame_has_a_command_that_works
    browser.visit(shop_page)

    refute_match(/PG::/, frames.join)
    ["products#index", "Blocked"].each { browser.click("#flames label", _1) }

    refute_match(/_side/, frames.join)
    browser.click("#flames g", "TemplateRenderer")
    arguments = Shellwords.split(browser.texts("#flames .command").first)[1..-2]

    assert_includes output(*arguments, "#{folder}/shop.gvlrec"), "method:ActionView::TemplateRenderer#render"
  end

  def test_a_frame_says_why_replay_has_no_answer
    browser.visit(shop_page(seconds: 0.2))
    browser.click("#flames g", "Order#total")

    assert_match(/cannot say.*Too few units/, chosen)
  end

  def test_frames_and_labels_are_shown_as_text_and_fit_a_phone
    browser.visit(shop_page(total: "#{HOSTILE}#total", label: HOSTILE), width: 360)
    browser.click("#flames g", HOSTILE)

    assert_empty browser.texts("img")
    [frames, chosen, browser.texts("#fixes h4")].each { assert_includes [*_1].join, HOSTILE }
    assert_fits
  end
end
