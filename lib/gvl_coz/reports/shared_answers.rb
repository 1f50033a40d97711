# frozen_string_literal: true

require_relative "gvl_use"
require_relative "statement"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # The statements that both engines make in the same words.
    module SharedAnswers
      DECOY_SHARE = 0.2

      # Of the gain that its share promises: a target that is sure to gain less is a decoy.
      DECOY_GAIN = 0.25

      SHORTEST = 0.05

      INTERVAL = "The range is a 95% interval."

      class << self
        # `rows` are pairs of a rank and its prediction.
        def decoy(rows, metric)
          return unless rows.any? { |_rank, prediction| prediction.verdict(by: metric) == :helps }

          decoys = rows.select { |each, its| decoy?(each, its, metric) }
          rank, prediction = decoys.max_by { |each, _prediction| each.share.to_f }
          return unless rank && prediction

          estimate = prediction[metric]
          gain = estimate.verdict == :no_effect || most(estimate) < 0.005 ? "nothing" : "at most #{most_gain(estimate)}"
          Statement.new(rank.point, :decoy, prediction.engine,
                        "#{rank.target} takes #{Figures.percent(rank.share)} of the time, but making it faster " \
                        "would gain #{gain}.", decoy_basis(prediction, estimate))
        end

        def without_gvl(prediction, capacity = nil)
          estimate = capacity || prediction.throughput
          return unless estimate.change

          Statement.new(prediction.point, :gvl, prediction.engine,
                        "If no thread waited for the GVL, #{capacity ? "capacity" : "throughput"} would change by " \
                        "#{Figures.change(estimate)}: an upper bound, which needs a core for every running thread.",
                        INTERVAL)
        end

        # Nil where an earlier point has said it, by having the same processes.
        def gvl_use(measurements, point, points)
          processes = measurements.processes_at(point)
          seconds = processes.sum(0.0, &:measured)
          return if seconds < SHORTEST || points.find { |each| measurements.processes_at(each) == processes } != point

          Statement.new(point, :gvl, nil, GvlUse.new(processes).sentence(point),
                        "Over #{Figures.time(seconds / processes.size)} with no delays" \
                        "#{", and averaged over #{processes.size} processes" if processes.size > 1}.")
        end

        private

        def most(estimate) = estimate.metric == :throughput ? estimate.high.to_f : -estimate.low.to_f
        def most_gain(estimate) = Figures.percent(most(estimate))

        def decoy?(rank, prediction, metric)
          estimate = prediction[metric]
          return false unless estimate.change && rank.share.to_f >= DECOY_SHARE && rank.target != Target::GVL
          return true if estimate.verdict == :no_effect

          saved = rank.share.to_f * prediction.speedup
          most(estimate) < DECOY_GAIN * (metric == :throughput ? saved / (1 - saved) : saved)
        end

        def decoy_basis(prediction, estimate)
          "If it ran #{Figures.faster(prediction.speedup)}, #{Figures::METRICS.fetch(estimate.metric)} would change " \
            "by #{Figures.change(estimate)}."
        end
      end
    end
  end
end
