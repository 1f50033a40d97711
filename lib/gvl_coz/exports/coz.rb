# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Exports
    # Predictions as a Coz profile. Its viewer pools all baselines and knows nothing of placebos, so it is given one
    # experiment for each prediction, and not the raw ones, from which it would draw other curves than ours.
    class Coz
      # A round number: only the time for each visit counts.
      VISITS = 1000

      def initialize(predictions)
        targeted = predictions.select(&:target)
        @curves = targeted.group_by { |prediction| [prediction.target, prediction.point, prediction.engine] }.values
      end

      def to_s
        lines = @curves.flat_map { |curve| experiments(curve, :throughput) + experiments(curve, :mean) }
        raise Error, "there is no prediction to export; `gvl_coz report` says why" if lines.empty?

        "startup\ttime=0\n#{lines.join("\n")}\n"
      end

      private

      def experiments(curve, metric)
        known = curve.select { |prediction| prediction.speedup.positive? && known?(prediction[metric]) }
        first = known.first or return []
        changes = known.to_h do |prediction|
          speedup = prediction.target == Target::GVL ? 1.0 : prediction.speedup
          [speedup, prediction[metric].change]
        end
        { 0.0 => 0.0 }.merge(changes).sort.flat_map do |speedup, change|
          value = first[metric].baseline.to_f * (1 + change.to_f)
          seconds = metric == :throughput ? 1 / value : value
          [experiment(first.target, speedup, seconds), point(first, metric)]
        end
      end

      def known?(estimate) = !estimate.change.nil? && estimate.baseline.to_f.positive?

      def experiment(target, speedup, seconds_for_each)
        "experiment\tselected=#{Text.printable(target)}\tspeedup=#{format("%.2f", speedup)}\t" \
          "duration=#{(seconds_for_each * VISITS * 1e9).round}\tselected-samples=0"
      end

      # With one unit always in progress, Little's law makes the latency the time for each visit.
      def point(prediction, metric)
        notes = [*("mean latency" if metric == :mean), *("replay" if prediction.engine == :replay)]
        name = "#{Text.printable(prediction.point.to_s)}#{" (#{notes.join(", ")})" if notes.any?}"
        return "throughput-point\tname=#{name}\tdelta=#{VISITS}" if metric == :throughput

        "latency-point\tname=#{name}\tarrivals=#{VISITS}\tdepartures=#{VISITS}\tdifference=1"
      end
    end
  end
end
