# frozen_string_literal: true

require_relative "../replay_prediction"

module GvlCoz
  module Analysis
    # The predictions that a profile got from replaying its first seconds, beside the live ones.
    class SecondOpinion
      # Takes the profile's "replay" records. Of several processes', the busiest one's counts.
      def initialize(records, targets)
        rows = records.max_by { |record| record["visits"] }&.fetch("predictions") || []
        @predictions = rows.select { |row| targets.include?(row["target"]) }.map { |row| to_prediction(row) }
      end

      def to_a = @predictions

      # Yields each for its live twin.
      def warnings
        @predictions.filter_map do |replayed|
          ours = replayed.throughput
          live = yield(replayed).throughput
          next unless ours.change && live.change && gap(ours, live) > Estimate::NEGLIGIBLE

          ["engines_disagree", "For #{replayed.target}, live experiments predict #{Reports::Figures.change(live)} " \
                               "and replay #{Reports::Figures.change(ours)}. The replay saw only the first seconds, " \
                               "and no lock that was not contended in them: prefer the live figure, or use --warmup."]
        end
      end

      private

      def gap(one, other) = [one.low.to_f - other.high.to_f, other.low.to_f - one.high.to_f].max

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
