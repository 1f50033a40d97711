# frozen_string_literal: true

require_relative "cells"
require_relative "real/judge"

# Solidus under Puma and Sidekiq: predictions against real changes. PG=1.6 and ONLY=web,fixes,fixed,jobs,live choose
# among the parts. ROUNDS is the most turns that a change gets. AGAIN=1 only predicts anew, from the last run's files.
$stdout.sync = true
parts = ENV.fetch("ONLY", "web,fixes,fixed,jobs,live").split(",")
rounds = Integer(ENV.fetch("ROUNDS", Bench.full? ? 200 : 20))
folders = ENV.fetch("PG", "1.6,1.7").split(",").to_h { |pg| [pg, File.join(Bench::OUTPUT, "real", "pg-#{pg}")] }
unless ENV["AGAIN"]
  RealBench::Solidus.open do |shop|
    folders.each { |pg, folder| RealBench::Trial.new(shop, pg, folder, rounds).run(parts) }
  end
end

judges = folders.map { |pg, folder| RealBench::Judge.new(pg, folder) }
takes = judges.flat_map(&:takes)
counts = judges.flat_map(&:recommendations)
profiled = judges.to_h { |judge| [judge, judge.live] }.reject { |_judge, cells| cells.empty? }
live = profiled.values.flatten
Bench::Cells.print(takes.flatten + live)
Bench.table(["recording", "recommended threads", "claimed, % of the most", "real"], counts.map do |row|
  [row[:workload], row[:threads], *row.values_at(:claimed, :real).map { |share| share&.*(100)&.round }]
end)

goals = takes.empty? ? [] : Bench::Cells.goals(takes.flatten)
goals << Bench::Cells.share("two recordings agree", takes.select { |same| same.all?(&:answered?) }, 0.9) do |same|
  same.map { |cell| cell.predicted[1] }.max <= same.map { |cell| cell.predicted[2] }.min
end
if counts.any?
  goals << Bench::Cells.share("the recommended count gives its claim, within 5 points", counts, 1) do |row|
    row[:claimed] && (row[:claimed] - row[:real]).abs <= 0.05
  end
end
if live.any?
  goals << Bench::Cells.share("the best two live targets are known within 8 points, and right", live, 1) do |cell|
    cell.answered? && cell.reason != "inconclusive" && cell.reach(cell.predicted) <= 0.08 && cell.within_limit?
  end
  own = profiled.keys.map(&:own_share_of_waiting).max * 100
  goals << { goal: "gvl_coz causes under 1% of the waiting", measured: "#{own.round(2)}%", met: own < 1 }
end
Bench.goals(goals)
Bench.save("real", { cells: (takes.flatten + live).map(&:to_h), counts:, goals: })
