# frozen_string_literal: true

# How fast replay is, on recordings of 1 and 10 million events.
require_relative "support"

Bench.build
small, large = [1, 10].map do |millions|
  warn "replay: #{millions} million events"
  path = File.join(Bench::OUTPUT, "replay-#{millions}.gvlrec")
  Bench.child("replay/record.rb", path, millions * 1_000_000, limit: 300)
  Array.new(3) { Bench.child("replay/time.rb", path, limit: 600) }.sort_by { |run| run[:ranking] }.fetch(1)
end

COLUMNS = { events: "events", reading: "reading and modelling, s", what_if: "one what-if, s", targets: "targets",
            answered: "answered", ranking: "ranking them, from the file, s" }.freeze
Bench.table(COLUMNS.values, [small, large].map { |run| run.values_at(*COLUMNS.keys).map { |each| each.round(3) } })
rate = [small, large].map { |run| run[:events] / run[:what_if] / 1e6 }.min
growth = [large, small].map { |run| run[:ranking] / run[:events] / run[:targets] }.reduce(:/) * 10
goals = [{ goal: "at least 5 million events a second", measured: "#{rate.round} million", met: rate >= 5 },
         { goal: "50 targets from a million events in 10 s",
           measured: "#{small[:answered]} in #{small[:ranking].round(1)} s",
           met: small[:answered] >= 50 && small[:ranking] <= 10 },
         { goal: "ten times the events takes at most twelve times as long", measured: "#{growth.round(1)} times",
           met: growth <= 12 }]
Bench.goals(goals)
Bench.save("replay", runs: [small, large], goals:)
