# frozen_string_literal: true

require_relative "browser_case"

# The page's ranking and curves.
class TargetsCheck < BrowserCase
  CURVE = "[...plots].find(([element]) => element.matches('.curve .chart') && element.isConnected)[1].plot.data"

  def test_the_metric_and_the_point_switch_the_table_and_the_curves
    report = json("report", *rich)
    browser.visit(page(*rich))
    { "Throughput" => ["throughput"], "p95" => %w[latency p95] }.each do |name, keys|
      browser.click("#targets label", name)
      own = report["predictions"].select { _1["target"] == "region:render" }.group_by { _1["engine"] }
      expected = own.values.flat_map { |all| %w[high low change].map { |key| all.map { _1.dig(*keys, key) }.sort } }

      assert_equal(expected, browser.evaluate(CURVE).drop(1).map { _1.drop(1).compact.sort })
    end
    browser.click("#targets label", "job")

    assert_match(/\Aevent:http25%-\d+% .* helps\z/, ranking.join)
  end

  def test_long_names_leave_room_for_both_engines
    name = "app/controllers/admin/product_variants_controller.rb:120"
    profile = MadeUpProfile.new({ "region:#{name}" => 0.9 }, rounds: 8, point: "request")
    server = server_recording(regions: [name, "db"], seconds: 1)
    browser.visit(page(write("long.jsonl", profile.to_s), server))

    assert_equal ["Target", "Share", "Live experiments", "Replay"], browser.texts("#targets .uneven thead th")
    assert_equal 0, browser.evaluate("{ const box = document.querySelector('.uneven .scroll'); " \
                                     "box.scrollWidth - box.clientWidth }")
  end

  def test_a_sure_replay_outranks_an_inconclusive_experiment
    changes = { "region:render" => -0.02, "region:db" => 0.1 }
    profile = MadeUpProfile.new(changes, rounds: 6, noise: 0.3, point: "request")
    browser.visit(page(write("noisy.jsonl", profile.to_s), server_recording))

    assert_match(/\Aregion:render.*inconclusive.*helps\z/, ranking.first)
  end

  def test_five_hundred_targets_come_a_few_at_a_time_and_can_be_filtered
    profile = MadeUpProfile.new((1..500).to_h { ["region:step:#{_1}", _1 / 1000.0] }, rounds: 4, rate: 40, noise: 0.0)
    profile.each_experiment { _1[:regions] = {} }
    browser.visit(page(write("wide.jsonl", profile.to_s)))
    first = ranking.size
    browser.click("#targets button", "more rows")

    assert_equal [8, 40], [first, ranking.size]
    browser.click("#targets input[type=search]", "")
    browser.press(*":499".chars)

    assert_equal [["region:step:499"]] * 2,
                 [browser.texts("#targets .uneven th code"), browser.texts(".curve h4 code")]
    assert_fits
  end
end
