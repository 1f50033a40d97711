# frozen_string_literal: true

module GvlCoz
  # The predicted change in one metric, as a fraction of its baseline, with a 95% interval.
  # Whatever was not measured is nil.
  class Estimate
    # A change within this counts as none. Telling a smaller one from noise takes a far longer run.
    NEGLIGIBLE = 0.03

    attr_reader :metric, :baseline, :change, :low, :high, :verdict

    def initialize(metric, baseline: nil, change: nil, low: nil, high: nil, verdict: nil)
      @metric = metric
      @baseline = baseline
      @change = change
      @low = low
      @high = high
      @verdict = verdict || judge(low, high)
      freeze
    end

    # The improvement: more throughput, or less latency.
    def gain
      metric == :throughput ? change : change&.-@
    end

    def to_h
      { baseline:, change:, low:, high:, verdict: }
    end

    private

    def judge(low, high)
      return :inconclusive unless low && high
      return :no_effect if low >= -NEGLIGIBLE && high <= NEGLIGIBLE
      return :inconclusive if (low..high).cover?(0.0)

      low.positive? == (metric == :throughput) ? :helps : :hurts
    end
  end
end
