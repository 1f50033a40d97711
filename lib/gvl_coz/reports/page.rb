# frozen_string_literal: true

require_relative "costly_lines"
require_relative "document"
require_relative "flames"
require_relative "json_report"
require_relative "source_lines"
require_relative "text_report"
require_relative "wait_timeline"

module GvlCoz
  module Reports
    # The report as a page. It is the JSON report, cut to a size that opens quickly, and the scripts that draw it.
    class Page
      SCRIPTS = %w[answer.js advice.js targets.js units.js flames.js sizing.js contention.js timeline.js fleet.js
                   plan.js report.js].freeze

      # They are large, so a page with no flame graph goes without them.
      FLAME_LIBRARIES = %w[d3/d3.min.js d3-flame-graph/d3-flamegraph.umd.min.js].freeze

      # More of either make the page larger and slower to open. The best-ranked targets are kept.
      MOST_PREDICTIONS = 3000
      MOST_QUOTED = 40

      # Of the places that causes and fixes name. They come on top of the targets.
      MOST_PLACES = 60

      # The rows of each list that are kept, and the key that they are chosen by.
      LIMITS = { threads: [1000, :waited], blame: [1000, :seconds], holders: [1000, :seconds],
                 units: [1000, :wall], processes: [500, :duration] }.freeze

      # `source` is the folder whose code may be quoted, or nil. `plan` is a PlanPage, to open with.
      def initialize(findings, source:, plan: nil)
        @plan = plan
        @findings = findings
        @report = JsonReport.new(findings).to_h.except(:skipped)
        @sources = source ? quote(source) : {}
      end

      def quoted_files = @sources.values.map { |source| source.fetch(:path) }.uniq

      def to_s
        flames = @findings.replay&.diagnoses.to_a.flat_map { |diagnosis| Flames.new(diagnosis).to_a }
        data = { report: shorten(@report).merge(kept_predictions), sources: @sources.to_a, changes:, flames:, scenes:,
                 fleet_sentence: @findings.fleet&.sentence, plan: @plan&.data, version: VERSION }
        text = TextReport.new(@findings).to_s.lines.first(MOST_PREDICTIONS).join
        Document.new(title, data, (flames.empty? ? [] : FLAME_LIBRARIES) + SCRIPTS, text).to_s
      end

      private

      def title
        points = @report.fetch(:answers).filter_map { |answer| answer[:point] }.uniq
        "gvl_coz report#{": #{points.join(", ")}" if points.any?}"
      end

      def quote(folder)
        costly = CostlyLines.new(@findings.diagnoses.flat_map(&:models), @report.fetch(:ranking))
        places = (@report.fetch(:causes) + @report.fetch(:fixes)).filter_map { |row| row[:where] }.uniq
        targets = places.first(MOST_PLACES).map { |where| "line:#{where}" } | ranked.map(&:last).uniq.first(MOST_QUOTED)
        SourceLines.new(folder) { |template| costly.in_template(template) }.around(targets)
      end

      # The recommendations, each with the figure that it was ranked by.
      def changes
        @findings.diagnoses.flat_map do |diagnosis|
          diagnosis.recommendations(@findings.label).map do |change|
            metric, estimate = diagnosis.gains.figure(change.prediction)
            change.to_h.slice(:point, :text, :cost).merge(metric:, estimate: estimate&.to_h)
          end
        end
      end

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

      # Summed before any pair is left out, since a holder may have made very many others wait a little each.
      def holders(report)
        report[:blame].to_a.group_by { |row| row[:holder] }.map do |holder, rows|
          { holder:, seconds: rows.sum { |row| row[:seconds] } }
        end
      end

      def shorten(whole)
        report = whole.merge(holders: holders(whole))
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
