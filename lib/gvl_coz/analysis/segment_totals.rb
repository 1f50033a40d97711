# frozen_string_literal: true

require_relative "interval"
require_relative "latency_sample"
require_relative "period"
require_relative "ratio"
require_relative "../formats/latency_buckets"
require_relative "../formats/recording/sums"
require_relative "../support/lists"
require_relative "../values/estimate"

module GvlCoz
  module Analysis
    # The sums of some segments at one point.
    class SegmentTotals
      # A profile's buckets in each of a segment's.
      FINER = (LatencyBuckets::PER_DOUBLING / RecordingFile::Sums::PER_DOUBLING).round

      def initialize(segments, point)
        @segments = segments
        @point = point
      end

      # `held` is the part of the time in which a process's GVL was held, and `waiting` its threads that were queued.
      def to_h
        seconds = total(&:seconds)
        latencies = LatencySample.new([[latency_record]])
        { segments: @segments.size, units:, mean: latencies.value(:mean), p95: latencies.value(:p95),
          held: [held / seconds, 1.0].min, waiting: total(&:waited) / seconds,
          held_per_unit: (held / units if units.positive?) }
      end

      def batch = @batch ||= Period::Batch.new(units, total(&:seconds), [latency_record])

      # For a Period. Each has its own stretch of time, so their spread includes the drift in load. Nil if too few.
      def batches = parts&.map(&:batch)

      # Estimates of what changed since `before`.
      def since(before)
        own, earlier = [self, before].map { |totals| totals.batches&.then { |all| Period.new(all, nil) { nil } } }
        return %i[mean p95 held_per_unit].to_h { |key| [key, Estimate.new(:mean)] } unless own && earlier

        { mean: own.since(earlier, :mean), p95: own.since(earlier, :p95), held_per_unit: cost_since(before) }
      end

      protected

      def units = @units ||= @segments.sum { |card| card.sums.visits(@point) }
      def held = total(&:held)
      def cost = Ratio.new(parts.to_a.map { |part| [part.held, part.units] })

      private

      def total = @segments.sum(0.0) { |card| yield card.sums }

      def parts
        return if @segments.size < Period::BATCHES

        @parts ||= Lists.split(@segments.sort_by(&:from), Period::BATCHES).map { |own| SegmentTotals.new(own, @point) }
      end

      def cost_since(before)
        ratios = [cost, before.cost]
        after, earlier = ratios.map(&:value) #: [Float, Float]
        return Estimate.new(:mean) unless after.positive? && earlier.positive?

        reach = Math.sqrt(ratios.sum(0.0) { |ratio| Interval.reach(ratio.residuals)**2 })
        interval = Interval.new(Math.log(after / earlier), reach)
        Estimate.new(:mean, baseline: earlier, change: interval.change, low: interval.low, high: interval.high)
      end

      # As in a profile. A wide bucket's units are spread evenly over the narrow ones within it.
      def latency_record
        rows = @segments.filter_map { |card| card.sums.points[@point] }
        wide = LatencyBuckets.merge(rows.map(&:buckets))
        narrow = wide.flat_map { |bucket, count| Array.new(FINER) { [(bucket * FINER) + _1, count.fdiv(FINER)] } }
        { "count" => wide.sum(&:last), "sum" => rows.sum(0.0, &:latency), "straddled" => 0,
          "buckets" => LatencyBuckets.encode(narrow) }
      end
    end
  end
end
