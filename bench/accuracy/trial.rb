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
truth.measure(truth_seconds)
native = workload.targets.any? { |part| workload.target(part).start_with?("native:") }
recording = GvlCoz.record(output: File.join(Bench::OUTPUT, "#{name}.gvlrec"), native:) { sleep RECORDED_SECONDS }
paths = Array.new(turns) do |turn|
  output = File.join(Bench::OUTPUT, "#{name}-#{turn + 1}.jsonl")
  GvlCoz.profile(targets: workload.targets.map do |part|
    workload.target(part)
  end, speedups:, output:) { sleep seconds / turns }
  truth.measure(truth_seconds)
  output
end
profile = GvlCoz::Profile.load(*paths)
workload.stop

results = cells.map do |part, speedup|
  prediction = profile.predict(workload.target(part), speedup:)
  replayed = recording.what_if(speedup: { prediction.target => speedup })
  saved = profile.ranking.find { |rank| rank.target == prediction.target }.share * speedup
  { workload: name, target: prediction.target, speedup:, real: truth.result([part, speedup]),
    naive: saved / (1 - saved),
    predicted: { throughput: prediction.throughput.to_h, p95: prediction.latency.p95.to_h },
    replayed: { throughput: replayed.throughput.to_h, p95: replayed.latency.p95.to_h, reason: replayed.reason },
    warnings: profile.warnings.map(&:code) }
end
puts JSON.generate(results)
