# frozen_string_literal: true

# A made-up profile of one process for an hour, with as many records as a real one would have.
class HourProfile
  WINDOW = 2.0
  WINDOWS = (3600 / (WINDOW * 1.1)).floor
  TARGETS = (1..8).to_h { |number| ["region:part#{number}", 0.3 / (number**2)] }.freeze
  ARMS = [["baseline", nil, 0.0], ["baseline", nil, 0.0], ["placebo", nil, 0.4],
          *TARGETS.keys.map { |target| ["target", target, 0.5] }].freeze

  def initialize(point, labels, rate)
    @point = point
    @labels = labels
    @rate = rate
    @random = Random.new(1)
    @visits = 0
    @experiments = Array.new(WINDOWS) { |index| JSON.generate(experiment(index)) }.join("\n")
  end

  def text(pid)
    header = { type: "header", run: "RUN", format: "gvl_coz.profile", version: 1, host: "host-#{pid / 4}", pid:,
               wall: 1.8e9, targets: nil, speedups: [0.5] }
    "#{JSON.generate(header)}\n#{@experiments}\n#{JSON.generate(summary)}\n".gsub("RUN", "run#{pid}")
  end

  private

  def regions = TARGETS.keys.map { |target| target.delete_prefix("region:") }

  def experiment(index)
    kind, target, speedup = ARMS[index % ARMS.size]
    { type: "experiment", run: "RUN", round: index / ARMS.size, kind:, target:, speedup:, at: index * WINDOW * 1.1,
      real: WINDOW, elapsed: WINDOW, work: WINDOW, held: WINDOW / 3, preempted: 0.0,
      points: { @point => point(1 + TARGETS.fetch(target, 0.0)) }, regions: regions.to_h { [_1, WINDOW / 9] } }
  end

  def point(factor)
    times = Array.new((@rate * WINDOW * factor * @random.rand(0.9..1.1)).round) { @random.rand(0.01..0.09) / factor }
    labels = times.group_by { @labels[(@random.rand**3) * @labels.size] }.transform_values { latency(_1) }
    { visits: times.size, visits_so_far: @visits += times.size, latency: latency(times), labels: }
  end

  def latency(times)
    buckets = times.map { |time| (Math.log2(time * 1e9) * 64).floor }.tally.sort
    flat = [[0], *buckets].each_cons(2).flat_map { |(before), (bucket, units)| [bucket - before, units] }
    { count: times.size, sum: times.sum.round(9), straddled: 0, buckets: flat,
      times: [0.3, 0.2, 0.5, 0.02].map { |part| (times.sum * part).round(9) } }
  end

  def summary
    threads = Array.new(10) do |id|
      { id:, name: "worker #{id}", wall: 900.0, held: 30.0, waited: 20.0, blocked: 850.0, gc: 2.0, releases: 9,
        preemptions: 0 }
    end
    waits = @labels.product(@labels).first(1000).map { |holder, victim| [holder, nil, victim, nil, @random.rand] }
    { type: "summary", run: "RUN", final: true, duration: 3600.0, visits: { @point => @visits }, regions:, threads:,
      blame: { waits:, holds: [] } }
  end
end
