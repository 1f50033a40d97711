# frozen_string_literal: true

require "json"

# Writes a profile whose truth is known, with seeded noise, so that the analysis needs no real threads.
class MadeUpProfile
  LENGTH = 0.5
  LATENCY = 0.02

  # `changes` maps each target to its true change in throughput at 50%; latency moves the other way.
  # Every label has the same units: a quarter of their time held, a quarter waited, and half blocked.
  def initialize(changes, rounds: 20, placebo: 0.0, rate: 400, noise: 0.02, seed: 1, header: {}, point: "job",
                 labels: [], speedups: [0.5])
    @point = point
    @labels = labels
    @speedups = speedups
    @changes = changes
    @rate = rate
    @noise = noise
    @random = Random.new(seed)
    @run = "run#{seed}"
    @clock = 0.0
    @visits = 0
    @records = [header_record.merge(header)]
    (1..rounds).each { |round| add_round(round, placebo) }
  end

  def add(kind, round, change, target: nil, speedup: 0.0)
    factor = (1 + change) * (1 + (@noise * gaussian))
    visits = (@rate * LENGTH * factor).round
    @visits += visits
    @clock += LENGTH / (1 - speedup)
    latency = latencies(visits, factor)
    timed = latency.merge(times: [0.25, 0.25, 0.5, 0.0].map { |part| latency[:sum] * part })
    point = { visits:, visits_so_far: @visits, latency:, labels: @labels.to_h { |label| [label, timed] } }
    @records << { type: "experiment", run: @run, round:, kind:, target:, speedup:, at: @clock, real: LENGTH,
                  elapsed: LENGTH, work: LENGTH * 4, held: LENGTH * 0.5 * factor, preempted: 0, capped: false,
                  points: { @point => point }, regions: regions.to_h { |name| [name, LENGTH] } }
    self
  end

  def each_experiment(&)
    @records.select { |record| record[:type] == "experiment" }.each(&)
    self
  end

  def lines = [*@records, summary_record].map { |record| "#{JSON.generate(record)}\n" }
  def records = lines.map { |line| JSON.parse(line) }
  def to_s = lines.join
  def profile = GvlCoz::Profile.from_records(records)

  private

  def regions = @changes.keys.grep_v(/\A(?:line|method):/).map { |target| target.delete_prefix("region:") }
  def gaussian = Math.sqrt(-2 * Math.log(1 - @random.rand)) * Math.cos(2 * Math::PI * @random.rand)

  def add_round(round, placebo)
    add("baseline", round, 0)
    add("placebo", round, placebo, speedup: 0.4)
    @changes.to_a.product(@speedups) do |(target, change), speedup|
      add("target", round, change * speedup / 0.5, target:, speedup:)
    end
  end

  # Uniform from half to one and a half times the mean.
  def latencies(count, factor)
    times = Array.new(count) { LATENCY / factor * @random.rand(0.5..1.5) }
    buckets = times.map { |time| (Math.log2(time * 1e9) * 64).floor }.tally.sort
    flat = [[0], *buckets].each_cons(2).flat_map { |(before), (bucket, units)| [bucket - before, units] }
    { count:, sum: times.sum, straddled: 0, buckets: flat }
  end

  def header_record
    { type: "header", run: @run, format: "gvl_coz.profile", version: 1, host: "web-1", pid: 7, wall: 1000.0,
      targets: nil, speedups: @speedups }
  end

  def summary_record
    thread = { id: 1, name: "worker", wall: 9.0, held: 2.0, waited: 1.5, blocked: 5.5, gc: 0.1, releases: 9,
               preemptions: 0 }
    { type: "summary", run: @run, final: true, duration: @clock, visits: { @point => @visits }, regions:,
      threads: [thread] }
  end
end
