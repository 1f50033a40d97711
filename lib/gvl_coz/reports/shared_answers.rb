# frozen_string_literal: true

require_relative "gvl_use"
require_relative "statement"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # The statements that both engines make in the same words.
    module SharedAnswers
      # A decoy is a target that looks worth fixing and is not. One with less of the time would tempt nobody.
      DECOY_SHARE = 0.2

      # Of the gain that its share promises: a target that is sure to gain less is a decoy.
      DECOY_GAIN = 0.25

      # Seconds measured. Less is not even one of Ruby's timeslices, and says nothing of how full the GVL is.
      SHORTEST = 0.05

      # A gain that would be shown as 0%.
      NO_GAIN = 0.005

      INTERVAL = "The range is a 95% interval."

      class << self
        # `rows` are pairs of a rank and its prediction.
        def decoy(rows, metric)
          return unless rows.any? { |_rank, prediction| prediction.verdict(by: metric) == :helps }

          decoys = rows.select { |row_rank, row_prediction| decoy?(row_rank, row_prediction, metric) }
          rank, prediction = decoys.max_by { |row_rank, _prediction| row_rank.share.to_f }
          return unless rank && prediction

          estimate = prediction[metric]
          futile = estimate.verdict == :no_effect || most(estimate) < NO_GAIN
          gain = futile ? "nothing" : "at most #{most_gain(estimate)}"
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
          return if seconds < SHORTEST
          return if points.find { |other| measurements.processes_at(other) == processes } != point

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
          promised = metric == :throughput ? saved / (1 - saved) : saved
          most(estimate) < DECOY_GAIN * promised
        end

        def decoy_basis(prediction, estimate)
          "If it ran #{Figures.faster(prediction.speedup)}, #{Figures::METRICS.fetch(estimate.metric)} would change " \
            "by #{Figures.change(estimate)}."
        end
      end
    end
  end
end
