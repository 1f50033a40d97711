# frozen_string_literal: true

# What gvl_coz loads into a process, how long its threads keep the GVL, how soon it stops and switches,
# what it adds to a fork, and how the analysis grows.
require_relative "support"

USUAL = { depth: 50, stacks: 200 }.freeze
SHAPES = { "usual" => USUAL, "ten times as deep" => USUAL.merge(depth: 500),
           "ten times as many" => USUAL.merge(stacks: 2000), "a full tree" => { depth: 200, stacks: 100_000 } }.freeze

Bench.build
runs = SHAPES.to_h do |name, shape|
  warn "footprint: #{name}"
  path = File.join(Bench::OUTPUT, "footprint.gvlrec")
  measured = %i[profile recording].to_h do |kind|
    [kind, Bench.child("footprint/collect.rb", kind, *shape.values, path, limit: 90)]
  end
  [name, measured.merge(Bench.child("footprint/analyse.rb", path, limit: 120))]
end

rows = runs.map do |name, run|
  times = %i[longest_hold stop].product(%i[profile recording]).map { |key, kind| (run[kind][key] * 1000).round(1) }
  [name, run[:calls], *times, run[:ranking].round(2)]
end
Bench.table(["stacks", "calls in the tree", "profile's longest hold, ms", "recording's", "profile's stop, ms",
             "recording's", "ranking by replay, s"], rows)

switch = Bench.child("footprint/switch.rb", limit: 120)
forks = Bench.child("footprint/forks.rb", limit: 120)
Bench.table(["mode", "a child that only exits, ms"], forks.map { |mode, seconds| [mode, (seconds * 1000).round(1)] })

collected = runs.values.flat_map { |run| run.values_at(:profile, :recording) }
lines, hold, stop = %i[lines longest_hold stop].map { |key| collected.map { |run| run[key] }.max }
growth = runs.values[1, 2].map { |run| run[:ranking] / runs.fetch("usual")[:ranking] }.max
goals = [{ goal: "requiring the gem loads under 1,500 lines", measured: lines, met: lines < 1500 },
         { goal: "no hold of ours over 5 ms", measured: "#{(hold * 1000).round(1)} ms", met: hold <= 0.005 },
         { goal: "stopping takes under a second", measured: "#{stop.round(2)} s", met: stop < 1 },
         { goal: "a switch beside five busy threads takes under two timeslices", met: switch[:longest] < 0.2,
           measured: "#{(switch[:median] * 1000).round} ms, and #{(switch[:longest] * 1000).round} at worst" },
         { goal: "ten times the stacks take at most twelve times as long", measured: "#{growth.round(1)} times",
           met: growth <= 12 }]
Bench.goals(goals)
Bench.save("footprint", runs:, switch:, forks:, goals:)
