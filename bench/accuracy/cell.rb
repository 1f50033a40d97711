# frozen_string_literal: true

# One prediction beside the truth. Errors are in points: 100 times the difference of two changes.
Cell = Struct.new(:workload, :target, :speedup, :real, :predicted, :replayed, :naive, :warnings, keyword_init: true) do
  def self.heading
    ["workload", "target", "speedup", "real", "live", "error", "replay", "error", "naive", "real p95", "live p95",
     "replay p95"]
  end

  # The same cell, with the replay's prediction in place of the live one.
  def by_replay = dup.tap { |cell| cell.predicted = replayed }

  def arrivals? = workload == "arrivals"
  def verdict = predicted[:throughput][:verdict]
  def reach = (predicted[:throughput][:high] - predicted[:throughput][:low]) * 50
  def answered?(metric = :throughput) = !predicted[metric][:change].nil?
  def error(metric = :throughput) = (predicted[metric][:change] - real[metric][:change]).abs * 100

  def overlaps?
    answered? && predicted[:throughput][:low] <= real[:throughput][:high] &&
      real[:throughput][:low] <= predicted[:throughput][:high]
  end

  def within?(allowance) = warnings.include?("preemption_bias") || close?(5 * allowance, 10 * allowance)
  def close?(points, percent) = answered? && error <= [points, real[:throughput][:change].abs * percent].max

  def to_row
    engines = [self, by_replay]
    [workload, target, "#{(speedup * 100).round}%", interval(real[:throughput]),
     *engines.flat_map { |cell| [interval(cell.predicted[:throughput]), cell.answered? ? cell.error.round(1) : "-"] },
     naive ? format("%+.0f", naive * 100) : "-", interval(real[:p95]), *engines.map do |cell|
                                                                         interval(cell.predicted[:p95])
                                                                       end]
  end

  private

  def interval(estimate)
    return estimate[:verdict] unless estimate[:change]

    format("%+.1f ±%.1f", estimate[:change] * 100, (estimate[:high] - estimate[:low]) * 50)
  end
end
