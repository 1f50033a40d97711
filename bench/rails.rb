# frozen_string_literal: true

require_relative "support"
require_relative "rails/accuracy"
require_relative "rails/cost_report"
require_relative "rails/instructions"

# The example Rails app under wrk: predictions against real changes, and what each mode costs.
# ONLY chooses among the parts. The usual ones are single and cluster for predictions, and shop and sidekiq for cost.
# There are also solidus, and shop_instructions and the like. SCALE=2 makes each timed part twice as long, and
# TOOLS=measure,vernier chooses whose cost is taken.
$stdout.sync = true
parts = ENV.fetch("ONLY", "single,cluster,shop,sidekiq").split(",")
scale = Float(ENV.fetch("SCALE", Bench.full? ? 3 : 1))
points = ->(fraction) { fraction ? format("%+.1f", fraction * 100) : "-" }
spread = ->(change, low, high) { change ? "#{points[change]} (#{points[low]} to #{points[high]})" : "inconclusive" }

cells = []
overhead = {}
instructions = {}
take_cost = lambda do |services, name, kind|
  overhead[name] = RailsBench::Overhead.of(kind.new(services), scale) if parts.include?(name.to_s)
  instructions[name] = RailsBench::Instructions.new(services, name, kind).run if parts.include?("#{name}_instructions")
end
if parts.grep_v(/solidus/).any?
  Shop::Stack.open do |stack|
    RailsBench::SETUPS.slice(*parts).each do |name, setup|
      cells += RailsBench::Accuracy.new(stack, name, setup, scale).run
    end
    take_cost.call(stack, :shop, RailsBench::ShopWeb)
    take_cost.call(stack, :sidekiq, RailsBench::EmptyJobs)
  end
end
RealBench::Solidus.open { |shop| take_cost.call(shop, :solidus, RailsBench::SolidusWeb) } if parts.grep(/solidus/).any?

goals = []
if cells.any?
  errors = cells.to_h { |cell| [cell, cell[:predicted]&.-(cell[:truth])] }
  Bench.table(["server", "change", "engine", "real, %", "predicted, %", "error"], cells.map do |cell|
    [*cell.values_at(:workload, :target, :engine), spread[*cell.values_at(:truth, :truth_low, :truth_high)],
     spread[*cell.values_at(:predicted, :low, :high)], points[errors[cell]]]
  end)
  sizes = errors.values.compact.map { |error| error.abs * 100 }
  goals << { goal: "every change predicted", measured: "#{sizes.size} of #{cells.size}", met: sizes.size == cells.size }
end
if sizes&.any?
  goals << { goal: "mean error at most 3 points", measured: Bench.mean(sizes).round(1), met: Bench.mean(sizes) <= 3 }
  goals << { goal: "worst error at most 6 points", measured: sizes.max.round(1), met: sizes.max <= 6 }
end
overhead.each { |name, rows| RailsBench::CostReport.print(name, rows) }
goals += RailsBench::CostReport.goals(overhead)
instructions.each { |name, rows| RailsBench::Instructions.print(name, rows) }
Bench.goals(goals)
Bench.save("rails", { cells:, overhead:, instructions:, goals: })
