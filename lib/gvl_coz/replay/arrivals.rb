# frozen_string_literal: true

require_relative "../support/figures"
require_relative "../values/estimate"

module GvlCoz
  module Replay
    # Work that comes at its own pace: throughput is the lesser of what arrives and what can be done.
    class Arrivals
      # Of capacity. Past it, the queue's length depends on how long the load lasts.
      SATURATED = 0.97

      # Of the jobs. With more picked up at once than this, too many arrival times are guesses.
      UNKNOWN = 0.1

      # Of the jobs. Past this, more work may have been waiting than the recording shows, so throughput might rise.
      MOSTLY_UNKNOWN = 0.5

      def initialize(fleet, recorded)
        @fleet = fleet
        @recorded = recorded
      end

      def limit? = offered == @recorded

      # `capacity` is an Estimate.
      def throughput(change, capacity)
        arriving = offered * (change.load || 1.0)
        changes = [capacity.change, capacity.low, capacity.high].map do |bound|
          ([arriving, rate(capacity, bound)].min / @recorded) - 1
        end
        return Estimate.new(:throughput, baseline: @recorded) if backlog_unseen? && capacity.change.to_f.positive?

        verdict = (:arrival_limited if arriving <= rate(capacity, capacity.change)) #: untyped
        Estimate.new(:throughput, baseline: @recorded, change: changes[0], low: changes[1], high: changes[2], verdict:)
      end

      def utilisation(change, capacity) = offered * (change.load || 1.0) / rate(capacity, capacity.change)

      # Why latency cannot be predicted, or nil.
      def problem(change, capacity)
        if unknown > UNKNOWN
          "Workers were all busy when #{Figures.percent(unknown)} of the units were picked up, and the " \
            "recording does not say when those arrived, so their queueing is unknown. Give each unit its arrived_at."
        elsif utilisation(change, capacity) > SATURATED
          "It saturates at #{Figures.number(rate(capacity, capacity.change))} a second, so the queue would " \
            "grow for as long as this load lasts."
        elsif !limit?
          "More work arrived than was done, so the queue was growing during the recording and latency cannot be " \
            "predicted. Record under a lighter load."
        end
      end

      private

      def rate(capacity, change) = capacity.baseline.to_f * (1 + change.to_f)
      def unknown = @fleet.total(:unknown_arrivals).fdiv(@fleet.total(:jobs))
      def backlog_unseen? = unknown > MOSTLY_UNKNOWN

      def offered
        ratio = @fleet.total(:duration) / [@fleet.total(:arrival_period), 1e-9].max #: Float
        ratio * SATURATED > 1 ? @recorded * ratio : @recorded
      end
    end
  end
end
