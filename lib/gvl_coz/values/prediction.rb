# frozen_string_literal: true

require_relative "estimate"

module GvlCoz
  # What one speedup of one target would do at one point.
  class Prediction
    LATENCY_METRICS = %i[mean p50 p95 p99].freeze
    METRICS = [:throughput, *LATENCY_METRICS].freeze

    # An Estimate for each of mean, p50, p95 and p99.
    class Latency
      def initialize(estimates)
        @estimates = estimates
        freeze
      end

      def mean = @estimates.fetch(:mean)
      def p50 = @estimates.fetch(:p50)
      def p95 = @estimates.fetch(:p95)
      def p99 = @estimates.fetch(:p99)
      def to_h = @estimates.transform_values(&:to_h)
    end

    attr_reader :target, :speedup, :point, :label

    def initialize(target:, speedup:, point:, label:, estimates:)
      @target = target
      @speedup = speedup
      @point = point
      @label = label
      @estimates = estimates
      freeze
    end

    def engine = :live
    def throughput = self[:throughput]

    # Nil at a point that only counts progress.
    def latency
      Latency.new(@estimates.slice(*LATENCY_METRICS)) if @estimates.key?(:mean)
    end

    def [](metric)
      @estimates.fetch(metric) { Estimate.new(metric) }
    end

    # The metric that the verdict goes by, unless another is asked for.
    def ranked_by = :throughput

    # A metric that was not measured has none, unless arrivals alone settle the matter.
    def verdict(by: ranked_by)
      return :arrival_limited if !@estimates.key?(by) && throughput.verdict == :arrival_limited

      self[by].verdict
    end

    def to_h(by: ranked_by)
      { target:, speedup:, point:, **(label ? { label: } : {}), engine:, verdict: verdict(by:),
        throughput: throughput.to_h, latency: latency&.to_h }
    end
  end
end
