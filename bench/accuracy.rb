# frozen_string_literal: true

# Predicts, then really makes the change, and compares. FULL=1 adds 25% and 90%, and runs for longer.
# ONLY=knee,hog picks workloads, LENGTH sets each profile's seconds, and YJIT=1 turns that on.
# UNMARKED=1 leaves the regions out, and experiments on the parts as methods.
# LIVE=0 leaves the live experiments out, and judges replay alone.
# STEADY=1 measures Ruby work in CPU time, not in steps, so that the machine's speed does not matter.
require_relative "support"
require_relative "accuracy/cell"

# How long each is profiled, relative to the others: few, long bursts need more.
WORKLOADS = { "light" => 1, "knee" => 1, "saturated" => 1, "fine" => 1, "pipeline" => 1.3, "locked" => 1, "hog" => 1.5,
              "pool" => 1, "remote" => 1, "unlocked" => 1, "extension" => 1, "garbage" => 1, "arrivals" => 0.75 }.freeze

def goal(text, measured, met) = { goal: text, measured:, met: }

def mean_error_goal(cells, metric, limit, title)
  answered = cells.select { |cell| cell.answered?(metric) }
  error = Bench.mean(answered.map { |cell| cell.error(metric) })
  goal("#{title}: mean #{metric} error at most #{limit} points",
       "#{error.round(1)}, in #{answered.size} of #{cells.size} cells", error <= limit && answered.size == cells.size)
end

def goals_for(cells, allowance, title)
  return [] if cells.empty?

  within = cells.count { |cell| cell.within?(allowance) }
  overlapping = cells.count(&:overlaps?)
  reach = Bench.median(cells.map { |cell| cell.answered? ? cell.reach : 100.0 })
  [mean_error_goal(cells, :throughput, 2 * allowance, title),
   goal("#{title}: every error within #{5 * allowance} points, or #{10 * allowance}% of the change",
        "#{within} of #{cells.size}", within == cells.size),
   mean_error_goal(cells, :p95, 5 * allowance, title),
   goal("#{title}: intervals overlap in 90% of cells", "#{overlapping} of #{cells.size}",
        overlapping >= cells.size * 0.9),
   goal("#{title}: median interval within ±#{3 * allowance} points", "±#{reach.round(1)}", reach <= 3 * allowance)]
end

def replay_goals(cells, title)
  return [] if cells.empty?

  answered = cells.select(&:answered?)
  error = Bench.mean(answered.map(&:error))
  undecided = cells.count { |cell| cell.verdict == "inconclusive" }
  holding = answered.count(&:overlaps?)
  sound = cells.count { |cell| !cell.answered? || cell.close?(6, 10) }
  [goal("#{title}: mean throughput error at most 3 points", "#{error.round(1)}, in #{answered.size} cells", error <= 3),
   goal("#{title}: every answer within 6 points, or 10% of the change", "#{sound} of #{cells.size}",
        sound == cells.size),
   goal("#{title}: intervals overlap in 90% of cells", "#{holding} of #{answered.size}",
        holding >= answered.size * 0.9),
   goal("#{title}: at most one cell in five inconclusive", "#{undecided} of #{cells.size}",
        undecided * 5 <= cells.size)]
end

def arrival_goals(cells)
  limited = cells.count { |cell| cell.verdict == "arrival_limited" }
  cells.empty? ? [] : [goal("fixed-rate arrivals are recognised", "#{limited} of #{cells.size}", limited == cells.size)]
end

def trial(name, speedups, seconds)
  warn "accuracy: #{name} at #{speedups.join(", ")}"
  flags = ENV["YJIT"] == "1" ? ["--yjit"] : []
  Bench.child("accuracy/trial.rb", name, seconds, *speedups, limit: (seconds * 3) + 120, flags:).map { Cell.new(**_1) }
end

seconds = Float(ENV.fetch("LENGTH", Bench.full? ? 70 : 20))
trials = Bench.full? ? { [0.25, 0.5] => seconds, [0.9] => seconds * 0.35 } : { [0.5] => seconds }
cells = WORKLOADS.slice(*ENV.fetch("ONLY", WORKLOADS.keys.join(",")).split(",")).flat_map do |name, weight|
  trials.flat_map { |speedups, length| trial(name, speedups, length * weight) }
end

arrivals, closed = cells.partition(&:arrivals?)
moderate, extreme = closed.partition { |cell| cell.speedup <= 0.5 }
live = goals_for(moderate, 1, "up to 50%") + goals_for(extreme, 2, "at 90%") + arrival_goals(arrivals) if Bench.live?
goals = [*live, *replay_goals(closed.map(&:by_replay), "replay")]
puts "Changes in throughput and p95 latency, in percent, with 95% intervals", ""
Bench.table(Cell.heading, cells.map(&:to_row))
Bench.goals(goals)
Bench.save("accuracy", cells: cells.map(&:to_h), goals:)
