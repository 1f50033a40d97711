# frozen_string_literal: true

require_relative "../support/figures"
require_relative "../values/estimate"
require_relative "../values/replay_prediction"

module GvlCoz
  module Analysis
    # The predictions that a profile got from replaying its first seconds, beside the live ones.
    class OpeningReplay
      # How a warning opens where two predictions' throughputs are clearly apart, or else nil.
      def self.disagreement(live, replayed)
        one, other = [live, replayed].map(&:throughput) #: [Estimate, Estimate]
        return unless one.change && other.change

        gap = [one.low.to_f - other.high.to_f, other.low.to_f - one.high.to_f].max.to_f
        return if gap <= Estimate::NEGLIGIBLE

        "For #{replayed.target}, live experiments predict #{Figures.change(one)} and replay " \
          "#{Figures.change(other)}."
      end

      # Takes the profile's "replay" records. At each point, the busiest process's counts.
      def initialize(records, targets, points)
        busiest_first = records.sort_by.with_index { |record, index| [-record["visits"], index] }
        @limits = busiest_first.filter_map { |record| record["limits"] }
        by_point = busiest_first.map { |record| record["predictions"].group_by { |row| row["point"] } }
        rows = points.flat_map { |point| by_point.filter_map { |own_rows| own_rows[point] }.first || [] }
        @predictions = rows.select { |row| targets.include?(row["target"]) }.map { |row| to_prediction(row) }
      end

      def to_a = @predictions
      def limits(point) = @limits.find { |record| record["point"] == point }

      # The block gives the live prediction for each replayed one.
      def warnings
        @predictions.filter_map do |replayed|
          opening = OpeningReplay.disagreement(yield(replayed), replayed) or next
          ["engines_disagree", "#{opening} The replay saw only the first seconds, and misses any lock that no " \
                               "thread waited for then. Trust the live figure, or skip the start with --warmup."]
        end
      end

      private

      def to_prediction(row)
        estimates = { throughput: row["throughput"], capacity: row["capacity"] }
                    .merge(row["latency"].to_h.transform_keys(&:to_sym)).compact
        details = row.slice("reason", "clients", "connections", "memory").transform_keys(&:to_sym)
        details.merge!(traffic: row["traffic"]&.to_sym, queueing: row["queueing"]&.to_sym,
                       ranked_by: row["traffic"] == "arrivals" ? :p95 : :throughput)
        ReplayPrediction.new(point: row["point"], label: nil, speedups: { row["target"] => row["speedup"].to_f },
                             estimates: estimates.to_h { |key, fields| [key, to_estimate(key, fields)] },
                             settings: {}, details:)
      end

      def to_estimate(key, fields)
        figures = fields.slice("baseline", "change", "low", "high").transform_keys(&:to_sym)
        Estimate.new(key == :capacity ? :throughput : key, verdict: fields["verdict"].to_sym, **figures)
      end
    end
  end
end
