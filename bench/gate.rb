# frozen_string_literal: true

require_relative "support"
require_relative "gate/comparison"
require_relative "gate/recordings"

# `gvl_coz diff --fail-above 10` on Solidus beside a noisy neighbour. Each of five boots is recorded as it is, and with
# three faults in three endpoints. The two sides of a comparison are always from different boots, and comparisons share
# recordings: each clean one is set against the other four, and against the planted ones of the next two boots.
# AGAIN=1 only judges anew, from the last run's files.
$stdout.sync = true
folder = File.join(Bench::OUTPUT, "gate")
boots = [*1..5]
unless ENV["AGAIN"]
  RealBench::Solidus.open { |shop| boots.each { |boot| GateBench::Recordings.new(shop, folder).take(boot) } }
end

later = boots.zip(boots.rotate(1)) + boots.zip(boots.rotate(2))
pairs = boots.permutation(2).map { |one, other| ["clean-#{one}", "clean-#{other}"] } +
        later.map { |one, other| ["clean-#{one}", "planted-#{other}"] }
all = pairs.each_slice(pairs.size / 2).map do |half|
  Thread.new { half.map { |names| GateBench::Comparison.new(folder, *names) } }
end.flat_map(&:value)
planted, same = all.partition(&:planted?)
faults = GateBench::Comparison::FAULTS.keys

percent = ->(change) { change ? format("%+.0f%%", change * 100) : "-" }
rows = all.map do |one|
  slowdown = one.check("slowdown").values_at("change", "low").map(&percent).join(", at least ") if one.planted?
  [*one.names, one.status, percent[one.machine], "#{percent[one.throughput["change"]]} #{one.throughput["verdict"]}",
   slowdown, faults.select { |fault| one.caught?(fault) }.join(" "), one.accused.join(" ")]
end
Bench.table(["before", "after", "exit", "unchanged code", "throughput", "slowdown", "caught", "accused"], rows)

goal = lambda do |text, among, least, &test|
  count = among.count(&test)
  { goal: text, measured: "#{count} of #{among.size}", met: count >= least * among.size }
end
goals = [goal.call("the same code passes", same, 1) { |one| one.status.zero? },
         goal.call("the same code neither helps nor hurts", same, 1) { |one| !one.moved? },
         goal.call("no label without a fault is accused", planted, 1) { |one| one.accused.empty? }]
faults.each { |fault| goals << goal.call("#{fault} is caught, with its line", planted, 0.9) { _1.caught?(fault) } }
Bench.goals(goals)
Bench.save("gate", { comparisons: all.map(&:to_h), goals: })
