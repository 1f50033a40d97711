# frozen_string_literal: true

require_relative "sections"
require_relative "table"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # Endpoints and job classes: where the time of each goes, and what the best targets would do for it.
    module Labels
      # Each pair is an analysis or a replay of its own. Labels go by the time that they take in all.
      LABELS_PREDICTED = 12
      TARGETS_PREDICTED = 3

      # The busiest, as in the rest of a report.
      POINTS_SHOWN = 5
      METRICS = %i[mean p95].freeze

      class << self
        # `ranked` has the point's predictions, best first. Yields each of the first with each label.
        def predict(units, ranked)
          timed = ranked.select { |prediction| prediction.target != Target::GVL && prediction[:mean].change }
          best = timed.first(TARGETS_PREDICTED)
          best.product(units.first(LABELS_PREDICTED)).map { |prediction, unit| yield prediction, unit.label }
        end

        # A list of lines for each point that has labels.
        def sections(measurements, predictions = [])
          measurements.units.select(&:label).group_by(&:point).first(POINTS_SHOWN).map do |point, units|
            own = predictions.select { |prediction| prediction.point == point }
            section(point, units, own.select { |prediction| prediction.target == own.fetch(0).target })
          end
        end

        private

        def section(point, units, predictions)
          metrics = predictions.empty? ? [] : METRICS
          heading = ["label", "units", "held", "waited", "blocked", *metrics.map { Figures::METRICS.fetch(_1) }]
          rows = units.first(LABELS_PREDICTED).map do |unit|
            row(unit, predictions.find { |prediction| prediction.label == unit.label }, metrics)
          end
          [Text.printable(title(point, predictions.first)), *Table.lines([heading, *rows], left: [0]),
           ("  This profile did not measure held, waited and blocked for its units." if units.none?(&:held)),
           *Sections.more(units.size - rows.size, "that took less time")].compact
        end

        def title(point, prediction)
          change = ", and the change with #{prediction.target} #{Figures.faster(prediction.speedup)}" if prediction
          "The average unit at #{point}#{change}#{", by replay" if prediction&.engine == :replay}"
        end

        def row(unit, prediction, metrics)
          times = [unit.held, unit.waited, unit.blocked].map { |time| Figures.time(time&.fdiv(unit.units)) }
          changes = metrics.map { |metric| prediction ? Figures.change(prediction[metric]) : "-" }
          [unit.label.to_s, unit.units.to_s, *times, *changes]
        end
      end
    end
  end
end
