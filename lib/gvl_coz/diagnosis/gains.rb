# frozen_string_literal: true

require_relative "../support/figures"

module GvlCoz
  module Diagnosis
    # Judges predictions by one figure each, and says what that figure is.
    class Gains
      # `by` is the metric that the user chose, or nil.
      def initialize(by)
        @by = by
      end

      # Its figure's name and Estimate, or nil. A tail that is not known gives way to the mean, and that to capacity,
      # as does a throughput that the arrivals limit.
      def figure(prediction)
        return unless prediction

        metric = @by || (prediction.label ? :mean : prediction.ranked_by)
        metrics = metric == :throughput ? [metric] : [metric, :mean] #: Array[metric]
        figures = metrics.to_h { |each| [Figures::METRICS.fetch(each), prediction[each]] }
        prediction.capacity&.then { |capacity| figures["capacity"] = capacity unless prediction.label }
        figures.find { |_name, estimate| estimate.change && estimate.verdict != :arrival_limited }
      end

      def known?(prediction) = !figure(prediction).nil?
      def helps?(prediction) = figure(prediction)&.last&.verdict == :helps
      def futile?(prediction) = known?(prediction) && !helps?(prediction)

      # As a logarithm, so that twice the throughput and half the latency are the same.
      def size(prediction)
        _name, estimate = figure(prediction)
        return 0.0 unless estimate

        Math.log([1 + estimate.change.to_f, 1e-9].max) * (estimate.metric == :throughput ? 1 : -1)
      end

      def sentence(prediction)
        name, estimate = figure(prediction)
        return unless name && estimate

        subject = [name, *prediction&.label].join(" for ")
        "That would change #{subject} by #{Figures.change(estimate)}."
      end
    end
  end
end
