# frozen_string_literal: true

require_relative "document"
require_relative "json_report"
require_relative "source_lines"
require_relative "text_report"
require_relative "wait_timeline"

module GvlCoz
  module Reports
    # The report as a page. It is the JSON report, cut to a size that opens quickly, and the scripts that draw it.
    class Page
      SCRIPTS = %w[answer.js targets.js units.js sizing.js contention.js timeline.js report.js].freeze

      # More of either make the page larger and slower to open. The best-ranked targets are kept.
      MOST_PREDICTIONS = 3000
      MOST_QUOTED = 40

      # The rows of each list that are kept, and the key that they are chosen by.
      LIMITS = { threads: [1000, :waited], blame: [1000, :seconds], units: [1000, :wall],
                 processes: [500, :duration] }.freeze

      # `source` is the folder whose code may be quoted, or nil.
      def initialize(findings, source:)
        @findings = findings
        @report = JsonReport.new(findings).to_h
        @sources = source ? SourceLines.new(source).around(ranked.map(&:last).uniq.first(MOST_QUOTED)) : {}
      end

      def quoted_files = @sources.values.map { |source| source.fetch(:path) }.uniq

      def to_s
        data = { report: shorten(@report).merge(kept_predictions), sources: @sources.to_a, scenes:, version: VERSION }
        points = @report.fetch(:answers).filter_map { |answer| answer[:point] }.uniq
        title = "gvl_coz report#{": #{points.join(", ")}" if points.any?}"
        text = TextReport.new(@findings).to_s.lines.first(MOST_PREDICTIONS).join
        Document.new(title, data, SCRIPTS, text).to_s
      end

      private

      # Pairs of a point and a target: first the best of every ranking, then the second best.
      def ranked
        @ranked ||= [@report, *[@report[:recording]].compact].flat_map do |report|
          report.fetch(:ranking).group_by { |rank| rank[:point] }.values.flat_map do |ranks|
            ranks.each_with_index.map { |rank, place| [place, rank.values_at(:point, :target)] }
          end
        end.sort_by(&:first).map(&:last).uniq
      end

      def kept_predictions
        all = @report.fetch(:predictions)
        groups = all.group_by { |prediction| prediction.values_at(:point, :target) }
        count = 0
        dropped = ranked.drop_while { |key| (count += groups.fetch(key, []).size) <= MOST_PREDICTIONS }
        { predictions: dropped.empty? ? all : groups.except(*dropped).values.flatten, targets_left_out: dropped.size }
      end

      def shorten(report)
        long = LIMITS.select { |key, (most, _by)| report[key].to_a.size > most }
        kept = long.to_h { |key, (most, by)| [key, report.fetch(key).max_by(most) { |row| row[by] }] }
        left_out = long.to_h { |key, (most, _by)| [key, report.fetch(key).size - most] }
        report.merge(kept, left_out:, blame_total: report[:blame].to_a.sum { |row| row[:seconds] },
                           recording: report[:recording]&.then { |inner| shorten(inner) })
      end

      def scenes
        summary = @findings.replay&.recording&.summary or return []
        summary.worst_waits.map { |wait| WaitTimeline.new(wait).to_h.merge(wait: summary.describe(wait)) }
      end
    end
  end
end
