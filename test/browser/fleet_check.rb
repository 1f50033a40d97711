# frozen_string_literal: true

require_relative "browser_case"
require "support/made_up_fleet"

# The page for a folder of segments.
class FleetCheck < BrowserCase
  include MadeUpFleet

  MARKUP = "</script><img src=x onerror=alert(1)>"

  def rows(section) = browser.texts("##{section} tbody tr")

  def test_it_shows_the_busiest_period_the_trend_and_the_releases
    day = two_releases(new: MARKUP)
    MadeUpFleet.segment.write(day, at: MIDNIGHT, host: MARKUP, segment: "long_wait")
    browser.visit(page(day))
    browser.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")

    assert_match(/busiest period of release #{Regexp.escape(MARKUP)}, 2026-05-04 04:00 to 05:00 UTC/o,
                 browser.texts("#busiest p").first)
    assert_match(/\Ajob 20\d 10.0 ms .* 4 2\z/, browser.texts("#busiest tbody tr > *").first(9).join(" "))
    assert_includes rows("busiest").last, MARKUP
    assert_equal([false, false, false, false, true, false], rows("trend").map { _1.include?("(busiest)") })
    assert_equal 4, browser.evaluate("document.querySelectorAll('#trend canvas').length")
    assert_equal([MARKUP, "v1", MARKUP], browser.texts("#releases tbody th"))
    assert_equal 0, browser.evaluate("document.querySelectorAll('img').length")
    assert_fits
  end
end
