# frozen_string_literal: true

require_relative "browser_case"

# What the report's page draws.
class PageCheck < BrowserCase
  HOSTILE = "</script><img src=x onerror=alert(1)>"
  TIMELINE = "{ const { min, max } = [...plots.values()].at(-1).plot.scales.x; [min, max - min] }"
  CHARTS_FIT = "[...plots].every(([element, { plot }]) => plot.width === element.getBoundingClientRect().width)"

  def test_it_opens_on_the_answer_and_shows_what_the_terminal_does
    report = json("report", *rich)
    text = output("report", "--all", *rich)
    browser.visit(page(*rich))
    figures = browser.texts("#targets .uneven tr:not(:last-child) .change, #units tr:not(:first-child) .change")

    assert_equal report["answers"].first["text"], browser.texts(".sentence").first
    report["answers"].each { assert_includes browser.texts("#answer").first, _1["text"] }
    assert_operator figures.size, :>=, 8
    figures.each { |figure| assert_includes text, figure }
    assert_empty %w[targets units sizing contention timeline settings method] -
                 browser.evaluate("[...document.querySelectorAll('section')].map((each) => each.id)")
  end

  def test_figures_are_rounded_as_in_the_terminal
    figures = GvlCoz.const_get(:Figures)
    random = Random.new(1)
    values = Array.new(300) { (10**random.rand(-5.0..3)).round(5) }
    browser.visit(page(server_recording(seconds: 0.1)))

    assert_equal values.map { [figures.time(_1), figures.percent(_1), figures.signed(-_1)] },
                 browser.evaluate("#{values}.map((value) => [time(value), percent(value), signed(-value)])")
  end

  def test_a_keyboard_reaches_and_works_the_controls
    browser.visit(page(*rich))
    browser.press("Tab", "Enter")

    assert_equal "dark", browser.evaluate("document.documentElement.dataset.theme")
    browser.press("Tab", "Tab", "Enter")
    browser.press("Tab", "ArrowRight")

    assert_match(/\Aevent:http/, ranking.first)
    browser.press("Tab", "ArrowRight")

    assert_match(/\AChange in mean latency/, browser.texts("#targets h3").first)
  end

  def test_the_timeline_zooms_by_button_key_and_drag
    browser.visit(page(server_recording))
    shown = -> { browser.evaluate(TIMELINE) }
    start, whole = shown.call
    browser.click("#timeline button", "Zoom in")
    browser.evaluate("document.querySelector('#timeline .chart').focus()")
    browser.press("+")
    browser.press("ArrowRight")

    assert_equal([start + (whole * 7 / 16), whole / 4].map { _1.round(6) }, shown.call.map { _1.round(6) })
    browser.press("0")
    browser.drag("#timeline .u-over", 100)

    assert_in_delta whole / 10, shown.call.last, whole / 30
  end

  def test_names_are_shown_as_text
    FileUtils.mkdir("#{folder}/app")
    write("app/a.rb", "# #{HOSTILE}\n")
    targets = { "region:#{HOSTILE}" => 0.3, "line:a.rb:1" => 0.1 }
    profile = MadeUpProfile.new(targets, rounds: 8, point: HOSTILE, labels: [HOSTILE, "__proto__"],
                                         header: { host: HOSTILE })
    server = MadeUpServer.new(point: HOSTILE, labels: [HOSTILE, "constructor"], regions: [HOSTILE, "a\u202Eb\n"])
    browser.visit(page("--source", "#{folder}/app", write("odd.jsonl", profile.to_s),
                       write("odd.gvlrec", server.to_s(host: HOSTILE, names: [HOSTILE] * 4))))
    browser.click("#contention label", "Recording")

    assert_empty browser.texts("img")
    %w[title #answer #targets .source #units #sizing .matrix #timeline #settings].each do |selector|
      assert_includes browser.texts(selector).join, HOSTILE, selector
    end
    assert_includes browser.texts("#targets").join, 'region:a\u202Eb\n'
  end

  def test_a_narrow_dark_screen
    browser.visit(page(*rich), width: 360, dark: true)

    assert_fits
    assert_equal "rgb(16, 19, 24)", browser.evaluate("getComputedStyle(document.body).backgroundColor")
    assert browser.evaluate(CHARTS_FIT)
  end

  def test_reports_with_little_in_them
    arrivals = MadeUpProfile.new({ "region:db" => 0.5 }, rounds: 6, placebo: 0.66)
    { "empty.jsonl" => [arrivals.lines.first, /No progress point/], "arrivals.jsonl" => [arrivals, /its own pace/],
      "short.gvlrec" => [MadeUpServer.new(seconds: 0.05), /Too few units/] }.each do |name, (content, reason)|
      browser.visit(page(write(name, content.to_s)))

      assert_match reason, browser.texts("#answer, #warnings").join
      refute_match(/NaN|undefined|null|Infinity/, browser.texts("header, main").join)
      assert_empty browser.complaints
    end
  end

  def test_files_of_the_first_version
    browser.visit(page(*%w[profile-v1.jsonl recording-v1.gvlrec].map { "#{ROOT}/test/fixtures/#{_1}" }))

    assert_includes browser.texts("#contention").first, "did not keep the lengths"
    refute_match(/NaN|undefined|null|Infinity/, browser.texts("header, main").join)
  end
end
