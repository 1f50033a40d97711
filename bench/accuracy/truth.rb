# frozen_string_literal: true

require_relative "../support"

# What really making a part faster does, with no profile running. It shares no code with the analysis.
class Truth
  RESAMPLES = 300
  Slice = Struct.new(:seconds, :latencies)

  def initialize(workload, cells)
    @workload = workload
    @cells = cells
    @rounds = []
  end

  # Rounds of slices, one for each cell and some unchanged, in random order.
  def measure(seconds)
    deadline = Bench.now + seconds
    arms = @cells + ([nil] * Math.sqrt(@cells.size).round)
    @rounds << arms.shuffle.map { |cell| [cell, slice(cell)] } while Bench.now < deadline
    @workload.really_speed_up(nil, 0)
  end

  # The changes, with 95% intervals from resampling the rounds.
  def result(cell)
    random = Random.new(1)
    resampled = Array.new(RESAMPLES) { changes(Array.new(@rounds.size) { @rounds.sample(random:) }, cell) }
    changes(@rounds, cell).to_h do |metric, change|
      low, high = resampled.map { |each| each[metric] }.sort.values_at(RESAMPLES * 0.025, RESAMPLES * 0.975)
      [metric, { change:, low:, high: }]
    end
  end

  private

  def slice(cell)
    @workload.really_speed_up(*(cell || [nil, 0]))
    sleep @workload.settling
    began = Bench.now
    latencies = @workload.latencies = []
    sleep @workload.slice
    @workload.latencies = []
    Slice.new(Bench.now - began, latencies)
  end

  def changes(rounds, cell)
    changed, baseline = [cell, nil].map do |wanted|
      metrics(rounds.flatten(1).filter_map do |arm, each|
        each if arm == wanted
      end)
    end
    changed.to_h { |metric, value| [metric, (value / baseline[metric]) - 1] }
  end

  def metrics(slices)
    latencies = slices.flat_map(&:latencies)
    { throughput: latencies.size / slices.sum(&:seconds), p95: Bench.p95(latencies) }
  end
end
