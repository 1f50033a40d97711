# frozen_string_literal: true

# One workload in a process of its own: half of the truth, the profile, then the other half.
require_relative "truth"
require_relative "workloads"

name, seconds, *speedups = ARGV
seconds = Float(seconds)
speedups = speedups.map { |speedup| Float(speedup) }

workload = Workload.named(name).new
cells = workload.targets.product(speedups)
truth = Truth.new(workload, cells)
workload.start
sleep 0.5

FileUtils.mkdir_p(Bench::OUTPUT)
truth.measure(seconds * 0.35)
profile = GvlCoz.profile(targets: workload.targets.map { |part| "region:#{part}" }, speedups:,
                         output: File.join(Bench::OUTPUT, "#{name}.jsonl")) { sleep seconds }
truth.measure(seconds * 0.35)
workload.stop

results = cells.map do |part, speedup|
  prediction = profile.predict("region:#{part}", speedup:)
  saved = profile.ranking.find { |rank| rank.target == prediction.target }.share * speedup
  { workload: name, target: prediction.target, speedup:, real: truth.result([part, speedup]), naive: saved / (1 - saved),
    predicted: { throughput: prediction.throughput.to_h, p95: prediction.latency.p95.to_h },
    warnings: profile.warnings.map(&:code) }
end
puts JSON.generate(results)
