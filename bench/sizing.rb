# frozen_string_literal: true

# Records at 3 threads, predicts other thread counts, processes and timeslices, then really runs each.
# They take turns, in rounds, since the machine's speed wanders. FULL=1 runs more rounds; STEADY=1 is as for accuracy.
$LOAD_PATH.unshift(File.expand_path("../lib", __dir__))
require_relative "accuracy/workload"

ROUNDS = Integer(ENV.fetch("ROUNDS", Bench.full? ? 6 : 2))
RECORDED_THREADS = 3
SERVICE_TIME = 0.019 # One unit of sizing/service.rb, on its own.
SPINS = Workload.new.spins_per_ms

# Each has what is recorded, and the changes to it. `rate` is units a second, from a fixed schedule.
SIZES = [*[1, 2, 5, 8, 16].map { |threads| { threads: } }, { processes: 2 }].freeze
STUDIES = { "closed" => [{ seconds: 3 }, SIZES], "fixed rate" => [{ seconds: 3, rate: 80 }, SIZES],
            "closed, hog" => [{ seconds: 4, hog: true }, [{ timeslice: 0.01 }]],
            "fixed rate, hog" => [{ seconds: 6, hog: true, rate: 10 }, [{ timeslice: 0.01 }]] }.freeze

def run(settings)
  env = settings[:timeslice] ? { "RUBY_THREAD_TIMESLICE" => (settings[:timeslice] * 1000).round.to_s } : {}
  order = JSON.generate({ threads: RECORDED_THREADS, spins: SPINS, **settings })
  Bench.child("sizing/service.rb", order, limit: 60, env:)
end

def measure(name, base, changes)
  paths = Array.new(ROUNDS) { |round| File.join(Bench::OUTPUT, "sizing-#{name.delete("^a-z")}-#{round}.gvlrec") }
  runs = paths.flat_map do |output|
    warn "sizing: #{name}"
    [{ output: }, *changes].shuffle.map { |change| [change, run(base.merge(change))] }
  end
  [GvlCoz::Recording.load(*paths), runs.group_by(&:first).transform_values { |same| same.map(&:last) }]
end

# The usual rule of thumb, from the part of a unit's own time that needs no GVL.
def amdahl(recording, baseline, change, rate)
  workers = recording.threads.select { |thread| thread.name == "worker" }
  serial = workers.sum(&:held) / recording.visits.fetch("unit") / SERVICE_TIME
  speedup = ->(threads) { 1 / (serial + ((1 - serial) / threads)) }
  most = rate && !change[:timeslice] ? speedup.call(RECORDED_THREADS) / SERVICE_TIME : baseline
  gain = speedup.call(change[:threads] || RECORDED_THREADS) / speedup.call(RECORDED_THREADS)
  [most * gain * (change[:processes] || 1), *rate].min
end

def pooled(runs)
  latencies = runs.flat_map { |each| each[:latencies] }
  { throughput: latencies.size / runs.sum { |each| each[:seconds] }.to_f, p95: Bench.p95(latencies) }
end

def cell(name, base, change, recording, runs)
  prediction = recording.what_if(**change)
  real = pooled(runs)
  predicted = real.keys.to_h { |key| [key, prediction[key].change&.then { prediction[key].baseline * (1 + _1) }] }
  { study: name, change: change.to_a.join(" "), real:, predicted:, reason: prediction.reason,
    saturated: base[:rate] && real[:throughput] < base[:rate] * 0.9,
    errors: real.to_h { |key, value| [key, predicted[key] && ((predicted[key] / value) - 1)] },
    amdahl: amdahl(recording, prediction.throughput.baseline, change, base[:rate]) }
end

def percent(error) = error ? format("%+.1f%%", error * 100) : "inconclusive"

def goal(cells, metric, limit)
  within = cells.count { |each| each[:errors][metric]&.abs&.<=(limit) }
  { goal: "#{metric} within #{(limit * 100).round}%", measured: "#{within} of #{cells.size}",
    met: within == cells.size }
end

Bench.build
cells = STUDIES.flat_map do |name, (base, changes)|
  recording, runs = measure(name, base, changes)
  changes.map { |change| cell(name, base, change, recording, runs.fetch(change)) }
end
rows = cells.map do |each|
  real, predicted, errors = each.values_at(:real, :predicted, :errors)
  throughputs = [real, predicted].map { |values| values[:throughput]&.round(1) }
  latencies = [real, predicted].map { |values| values[:p95]&.*(1000)&.round(1) }
  [each[:study], each[:change], *throughputs, percent(errors[:throughput]), each[:amdahl].round(1), *latencies,
   percent(errors[:p95])]
end
puts "Units a second, and p95 latency in milliseconds", ""
Bench.table(["load", "change", "real", "predicted", "error", "Amdahl", "real p95", "predicted p95", "error"], rows)

# A queue that only grows has no p95 to predict.
goals = [goal(cells, :throughput, 0.05), goal(cells.reject { |each| each[:saturated] }, :p95, 0.15)]
Bench.goals(goals)
Bench.save("sizing", cells:, goals:)
