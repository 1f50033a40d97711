# frozen_string_literal: true

require_relative "support"
require_relative "rails/accuracy"
require_relative "rails/overhead"

# The example Rails app under wrk: predictions against real changes, and what each mode costs.
# ONLY=single,cluster,overhead chooses among the parts, and SCALE=2 makes each twice as long.
$stdout.sync = true
parts = ENV.fetch("ONLY", "single,cluster,overhead").split(",")
scale = Float(ENV.fetch("SCALE", Bench.full? ? 3 : 1))
points = ->(fraction) { fraction ? format("%+.1f", fraction * 100) : "-" }
spread = ->(change, low, high) { change ? "#{points[change]} (#{points[low]} to #{points[high]})" : "inconclusive" }

cells = []
overhead = []
Shop::Stack.open do |stack|
  RailsBench::SETUPS.slice(*parts).each { |name, setup| cells += RailsBench::Accuracy.new(stack, name, setup, scale).run }
  overhead = RailsBench::Overhead.new(stack, scale).run if parts.include?("overhead")
end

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
overhead.each do |row|
  limit = RailsBench::Overhead::LIMITS.fetch(row[:mode])
  percents = row.slice(:change, :low, :high).transform_values { |fraction| fraction * 100 }
  goals << { goal: "#{row[:mode]} adds under #{limit * 100}% to #{(row[:cpu] * 1000).round(1)} ms of CPU",
             measured: format("%<change>+.3f%% (%<low>+.3f to %<high>+.3f)", percents), met: row[:high] < limit }
end
Bench.goals(goals)
Bench.save("rails", { cells:, overhead:, goals: })
