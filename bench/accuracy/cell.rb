# frozen_string_literal: true

# One prediction beside the truth. Errors are in points: 100 times the difference of two changes.
Cell = Struct.new(:workload, :target, :speedup, :real, :predicted, :naive, :warnings, keyword_init: true) do
  def self.heading
    ["workload", "target", "speedup", "real", "predicted", "error", "naive", "real p95", "predicted p95"]
  end

  def arrivals? = workload == "arrivals"
  def verdict = predicted[:throughput][:verdict]
  def reach = (predicted[:throughput][:high] - predicted[:throughput][:low]) * 50
  def answered?(metric = :throughput) = !predicted[metric][:change].nil?
  def error(metric = :throughput) = (predicted[metric][:change] - real[metric][:change]).abs * 100

  def overlaps?
    answered? && predicted[:throughput][:low] <= real[:throughput][:high] &&
      real[:throughput][:low] <= predicted[:throughput][:high]
  end

  def within?(allowance)
    return true if warnings.include?("preemption_bias")

    answered? && error <= allowance * [5, real[:throughput][:change].abs * 10].max
  end

  def to_row
    [workload, target, "#{(speedup * 100).round}%", interval(real[:throughput]), interval(predicted[:throughput]),
     answered? ? error.round(1) : "-", format("%+.0f", naive * 100), interval(real[:p95]), interval(predicted[:p95])]
  end

  private

  def interval(estimate)
    return estimate[:verdict] unless estimate[:change]

    format("%+.1f ±%.1f", estimate[:change] * 100, (estimate[:high] - estimate[:low]) * 50)
  end
end
