# frozen_string_literal: true

# Whether the best target is found among many, with no annotations. FULL=1 repeats each program five times.
require_relative "support"

PROGRAMS = %w[Saturated Pipeline].freeze
SECONDS = 40

runs = PROGRAMS.flat_map do |program|
  Array.new(Integer(ENV.fetch("RUNS", Bench.full? ? 5 : 1))) do
    warn "discovery: #{program}"
    Bench.child("discovery/programs.rb", program, SECONDS, limit: SECONDS * 3).merge(program:)
  end
end

rows = runs.group_by { |run| run[:program] }.map do |program, own|
  [program, own.size, own.map { |run| run[:screened] }.min, own.count { |run| run[:first] },
   "#{own.sum { |run| run[:false_gains] }} of #{own.sum { |run| run[:useless] }}"]
end
Bench.table(["program", "runs", "fewest candidates", "best ranked first", "useless targets called helps"], rows)
first = runs.count { |run| run[:first] }
wrong, useless = %i[false_gains useless].map { |key| runs.sum { |run| run[key] } }
goals = [{ goal: "the best ranks first in 9 runs of 10", measured: "#{first} of #{runs.size}",
           met: first >= runs.size * 0.9 },
         { goal: "at most 5% of useless targets are called helps", measured: "#{wrong} of #{useless}",
           met: wrong <= useless * 0.05 }]
Bench.goals(goals)
Bench.save("discovery", runs:, goals:)
