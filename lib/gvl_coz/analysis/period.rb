# frozen_string_literal: true

require_relative "comparison"
require_relative "interval"
require_relative "latency_sample"
require_relative "ratio"
require_relative "../values/estimate"

module GvlCoz
  module Analysis
    # How one point really did, in equal stretches of a run whose spread says how sure a comparison is.
    class Period
      # More give a surer spread, but shorter stretches are less independent of each other.
      BATCHES = 8

      # `latencies` are records, as in a profile.
      Batch = Struct.new(:visits, :seconds, :latencies)

      # As many as both sides of a live comparison need together.
      ENOUGH_VISITS = Comparison::ENOUGH_VISITS * 2

      # With a label, the latencies are of those units alone.
      def self.of_profile(dataset, point, label = nil)
        windows = dataset.undelayed_windows
        visits = windows.sum { |window| window.visits(point) }
        new(batches(dataset.runs, point, label), dataset.throughput(point)) do |target|
          next unless visits.positive? && (dataset.targets & dataset.entered_targets).include?(target)

          share = dataset.share(target) or next
          (share * windows.map(&:work).sum(0.0) / visits).to_f
        end
      end

      def self.batches(runs, point, label)
        all = Array.new(BATCHES) { Batch.new(0, 0.0, []) }
        runs.map(&:undelayed_windows).each do |windows|
          windows.sort_by(&:closed_at).each_with_index do |window, index|
            batch = all.fetch(index * BATCHES / windows.size)
            batch.visits += window.visits(point)
            batch.seconds += window.elapsed
            batch.latencies.push(*[window.latencies(point, label)].compact)
          end
        end
        all
      end
      private_class_method :batches

      # `rate` is that of all its processes. The block gives a target's seconds in each unit, or nil.
      def initialize(batches, rate, &seconds_in)
        @rate = rate
        @seconds_in = seconds_in
        @enough = batches.all? { _1.seconds.positive? } && batches.sum(&:visits) >= ENOUGH_VISITS
        @visits = Ratio.new(batches.map { |batch| [batch.visits, batch.seconds] })
        @latencies = LatencySample.new(batches.map(&:latencies))
      end

      def value(metric) = metric == :throughput ? @rate : latencies.value(metric)
      def seconds_in(target) = @seconds_in.call(target)

      # An Estimate of what really changed.
      def since(before, metric)
        comparable = [self, before].all? { |period| period.enough? && period.value(metric) }
        interval = compare(before, metric) if comparable
        Estimate.new(metric, baseline: before.value(metric), change: interval&.change, low: interval&.low,
                             high: interval&.high)
      end

      def enough? = @enough

      protected

      attr_reader :visits, :latencies

      private

      def compare(before, metric)
        return LatencySample.compare(latencies, before.latencies, metric) unless metric == :throughput

        reaches = [visits, before.visits].map { |ratio| Interval.reach(ratio.residuals) }
        earlier = before.value(metric).to_f
        Interval.new(Math.log(@rate.to_f / earlier), Math.hypot(reaches.fetch(0), reaches.fetch(1)))
      end
    end
  end
end
