# frozen_string_literal: true

# One workload in a process of its own, profiled, recorded and really changed by turns.
require_relative "truth"
require_relative "workloads"

LONGEST_TURN = 50
TRUTH_SHARE = 0.7
RECORDED_SECONDS = 10

name, seconds, *speedups = ARGV
seconds = Float(seconds)
speedups = speedups.map { |speedup| Float(speedup) }

workload = Workload.named(name).new
cells = workload.targets.product(speedups)
truth = Truth.new(workload, cells)
workload.start
sleep 0.5

# The machine's speed wanders, and the truth with it, so a long trial takes turns.
turns = (seconds / LONGEST_TURN).ceil
truth_seconds = seconds * TRUTH_SHARE / (turns + 1)
targets = workload.targets.map { |part| workload.target(part) }
truth.measure(truth_seconds)
native = targets.any? { |target| target.start_with?("native:") }
recording = GvlCoz.record(output: File.join(Bench::OUTPUT, "#{name}.gvlrec"), native:) { sleep RECORDED_SECONDS }
paths = Array.new(turns) do |turn|
  output = File.join(Bench::OUTPUT, "#{name}-#{turn + 1}.jsonl")
  GvlCoz.profile(targets:, speedups:, output:) { sleep seconds / turns } if Bench.live?
  truth.measure(truth_seconds)
  output
end
profile = GvlCoz::Profile.load(*paths) if Bench.live?
workload.stop

def figures(prediction) = { throughput: prediction.throughput.to_h, p95: prediction.latency.p95.to_h }

def live_results(profile, target, speedup)
  return { predicted: { throughput: { verdict: "-" }, p95: { verdict: "-" } }, warnings: [] } unless profile

  saved = profile.ranking.find { |rank| rank.target == target }.share * speedup
  { predicted: figures(profile.predict(target, speedup:)), naive: saved / (1 - saved),
    warnings: profile.warnings.map(&:code) }
end

results = cells.map do |part, speedup|
  target = workload.target(part)
  replayed = recording.what_if(speedup: { target => speedup })
  { workload: name, target:, speedup:, real: truth.result([part, speedup]),
    replayed: figures(replayed).merge(reason: replayed.reason), **live_results(profile, target, speedup) }
end
puts JSON.generate(results)
