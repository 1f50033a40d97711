# frozen_string_literal: true

require_relative "browser_case"

# What the benchmarks' page draws.
class BenchPageCheck < BrowserCase
  def estimate(change) = { throughput: { change:, low: change - 0.01, high: change + 0.01 }, p95: { change: nil } }

  def draw(**results)
    results.each { |name, saved| write("#{name}.json", JSON.generate(saved)) }
    succeed(RbConfig.ruby, "#{ROOT}/bench/page.rb", folder)
    browser.visit("#{folder}/index.html")
    browser.texts("main").first
  end

  def test_it_draws_accuracy_overhead_and_goals
    cell = { workload: "knee", target: "gc", speedup: 0.5, real: estimate(0.2), predicted: estimate(0.17),
             replayed: estimate(0.21) }
    text = draw(accuracy: { cells: [cell], goals: [{ goal: "be right", measured: 3, met: false }] },
                overhead: { cycles: { 1 => { bare: 570, gvl_coz: 110, gvltools: 118 } } })

    ["Live experiments: answered 1 of 1, off by 3.0 points", "Replay: answered 1 of 1, off by 1.0", "gvltools118 ns",
     "0 of 1 met"].each { assert_includes text, _1 }
  end

  def test_it_draws_the_rails_apps_results
    cell = { workload: "single", target: "gc at 50%", truth: 0.1, truth_low: 0.08, truth_high: 0.12 }
    cells = [cell.merge(engine: "live", predicted: nil, low: nil, high: nil),
             cell.merge(engine: "replay", predicted: 0.12, low: 0.11, high: 0.13)]
    text = draw(rails: { cells:, overhead: [{ mode: "measure", cpu: 0.004, change: 0.004, low: 0.001, high: 0.007 }] })

    ["Live experiments: answered 0 of 1", "Replay: answered 1 of 1, off by 2.0", "single: gc at 50%",
     "measure+0.400% (+0.100% to +0.700%)"].each { assert_includes text, _1 }
  end
end
