# frozen_string_literal: true

require_relative "../diagnosis/change_words"
require_relative "labels"
require_relative "sections"
require_relative "table"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # A recording's sections of the text report: what was asked or assumed, and each point's tables.
    class ReplayText
      # Under a ranking. Most targets that are inconclusive share a reason, and each takes several lines.
      REASONS_SHOWN = 2

      def initialize(findings)
        @findings = findings
      end

      # The answers to a change that was asked about.
      def asked
        answers = @findings.parts.filter_map(&:asked)
        answers.empty? ? [] : [*answers.flat_map { |prediction| answer(prediction) }, allocations]
      end

      def assumed(point)
        part = @findings.parts.find { |one| one.point == point && !one.hopeless? }
        sentences(part && Diagnosis::ChangeWords.assumed(part.without_gvl))
      end

      def details
        recording = @findings.recording
        all_tables = @findings.parts.flat_map { |part| tables(part) }
        return [*all_tables, allocations] unless @findings.full?

        [[Sections.extent(recording)], *all_tables,
         *Labels.sections(recording.measurements, @findings.label_predictions), *Sections.contention(recording),
         Sections.allocations(recording.allocations)]
      end

      private

      def tables(part)
        return [] if part.hopeless?

        reasons = part.ranked.filter_map(&:reason).uniq { |reason| reason[/\A.*?\. /] }.first(REASONS_SHOWN)
        [[Sections.baseline(part.without_gvl), *ranking(part)], thread_counts(part.sizing), sentences(*reasons)]
      end

      def allocations
        collects = @findings.predictions.any? { |prediction| prediction.speedups.key?(Target::GC) }
        Sections.allocations((@findings.recording.allocations if collects))
      end

      def metric(prediction) = @findings.metric_for(prediction)
      def verdict(prediction) = prediction.verdict(by: metric(prediction)).to_s.tr("_", " ")
      def sentences(*texts) = texts.compact.flat_map { |text| Sections.wrap(text) }

      def answer(prediction)
        estimates = { "capacity" => prediction.capacity }.compact
        estimates = Figures::METRICS.to_h { |key, name| [name, prediction[key]] }.merge(estimates)
        rows = estimates.select { |_name, estimate| estimate.baseline }.map { |name, estimate| row(name, estimate) }
        [sentences(Diagnosis::ChangeWords.outcome(prediction, metric(prediction)), prediction.reason,
                   Diagnosis::ChangeWords.saturation(prediction), Diagnosis::ChangeWords.cost(prediction), Diagnosis::ChangeWords.assumed(prediction)),
         rows.empty? ? [] : Table.lines([["", "recorded", "predicted", "change", "verdict"], *rows], left: [0, 4])]
      end

      def row(name, estimate)
        values = [estimate.baseline, estimate.change&.then { |change| estimate.baseline.to_f * (1 + change) }]
        spelt = values.map do |value|
          value && estimate.metric == :throughput ? "#{Figures.number(value)}/s" : Figures.time(value)
        end
        [name, *spelt, Figures.change(estimate), estimate.verdict.to_s.tr("_", " ")]
      end

      def thread_counts(sizing)
        rows = sizing.predictions.map do |prediction|
          threads = prediction.threads
          capped = prediction.cap_by_clients
          notes = { "recorded" => threads == prediction.recorded&.fetch(:threads),
                    "recommended" => threads == sizing.recommended, "capped by clients" => capped,
                    "inconclusive" => prediction.reason && !capped }
          [[threads.to_s], prediction, notes.select { |_note, applies| applies }.keys.join(", ")]
        end
        table(["threads"], "", rows)
      end

      def ranking(part)
        rows = part.ranked.zip(part.ranks).map do |prediction, rank|
          [[prediction.target, Figures.percent(rank&.share)], prediction, verdict(prediction)]
        end
        table(["target in half the time", "share"], "verdict", rows)
      end

      # Each row is its first cells, a prediction, and its last cell.
      def table(heading, last_heading, rows)
        first = rows.dig(0, 1) or return []
        latency = [metric(first), :p95].find { |candidate| candidate != :throughput } if first.latency
        names = [first.capacity ? "capacity" : "throughput", *(Figures::METRICS.fetch(latency) if latency)]
        body = rows.map do |cells, prediction, last|
          rate = Figures.change(prediction.capacity || prediction.throughput)
          [*cells, rate, *(Figures.change(prediction[latency]) if latency), last]
        end
        Table.lines([[*heading, *names, last_heading], *body], left: [0, heading.size + names.size])
      end
    end
  end
end
