# frozen_string_literal: true

require_relative "cells"
require_relative "real/plans"

# Plans for Solidus on two cores, against really running what they chose. ONLY=closed,even,random chooses among the
# recordings.
$stdout.sync = true
wanted = ENV.fetch("ONLY", "closed,even,random").split(",").map(&:to_sym)
rows = nil
RealBench::Solidus.open do |shop|
  plans = RealBench::Plans.new(shop, ENV.fetch("PG", "1.6"), File.join(Bench::OUTPUT, "plan"))
  rows = plans.run(RealBench::Plans::RECORDED.select { |_processes, traffic| wanted.include?(traffic) })
end

milliseconds = ->(*seconds) { seconds.map { |each| (each * 1000).round } }
planned, refused = rows.partition { |row| row[:real] }
heading = ["recorded", "goal", "chosen", "p95", "real", "with 25% more", "capacity", "real", "memory, MB", "real"]
Bench.table(heading, planned.map do |row|
  goal, best = row[:plan].values_at(:goal, :best)
  real = row[:real]
  p95, low, high = milliseconds[*best[:p95].values]
  ["#{row[:processes]}, #{row[:traffic]}", "#{goal[:rate].round(1)} at #{milliseconds[goal[:p95]].first} ms",
   best.values_at(:hosts, :processes, :threads).join(" × "), "#{p95} (#{low} to #{high})",
   *milliseconds[real[:p95], real[:with_spare]], best[:capacity].round(1), real[:capacity].round(1),
   *[best, real].map { |own| (own[:memory] / 1e6).round }]
end)
refused.each { |row| puts "#{row[:traffic]}: #{row[:plan][:warnings].first[:message]}", "" }

goals = [
  Bench::Cells.share("there is a plan", rows, 1) { |row| row[:real] },
  Bench::Cells.share("the set-up meets the p95", planned, 1) { |row| row[:real][:p95] <= row[:plan][:goal][:p95] },
  Bench::Cells.share("and with 25% more", planned, 1) { |row| row[:real][:with_spare] <= row[:plan][:goal][:p95] },
  Bench::Cells.share("its capacity is within 10%", planned, 1) do |row|
    ((row[:plan][:best][:capacity] / row[:real][:capacity]) - 1).abs <= 0.1
  end,
  rows.map { _1[:seconds] }.max.then { { goal: "a plan takes under 10 s", measured: _1.round(1), met: _1 < 10 } }
]
Bench.goals(goals)
Bench.save("plan", { rows:, goals: })
