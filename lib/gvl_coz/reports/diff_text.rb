# frozen_string_literal: true

require_relative "../diagnosis/change_words"
require_relative "gate_text"
require_relative "sections"
require_relative "table"
require_relative "../formats/releases"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # A diff as plain text.
    class DiffText
      # Keeps the text to a screen. The JSON has them all.
      TARGETS_SHOWN = 8
      OUTCOMES = { as_predicted: "as predicted", better: "better than predicted", worse: "worse than predicted",
                   inconclusive: "too noisy" }.freeze
      CAVEAT = "The intervals cover the noise within each run, but only in part a change of load or machine."
      UNEXPLAINED = "No label's own costs surely explain that, so it may be the machine or the load."
      DEMAND = "A fleet's throughput is mostly its demand, so go by latency and by the time in each unit."

      def initialize(report)
        @report = report
      end

      def to_s
        verdict = @report.gating? ? GateText.new(@report.gate).sections : []
        Sections.join(sides, *verdict, *(@report.predicting? ? changes : []), Sections.warnings(@report.warnings))
      end

      private

      def changes
        sections = @report.points.flat_map do |point|
          sentences = [lead(point), unexplained(point), machine(point), cause(point), gap(point)].compact
          [sentences.flat_map { |text| Sections.wrap(text) }, metrics(point), targets(point.cause)]
        end
        focus = @report.label&.then { |label| Text.printable("The latencies are those of #{label} alone.") }
        [*sections, [regressed, focus, CAVEAT, (DEMAND if fleets?)].compact]
      end

      def regressed
        return if @report.gating? || @report.gate.regressions.empty?

        "Some labels regressed by more than 10%. `--fail-above 10` says which, and where."
      end

      def machine(point)
        slowdown = point.slowdown.to_f
        return if slowdown.abs < GateWords::NOTABLE

        "The unchanged code took #{Figures.percent(slowdown.abs)} #{slowdown.positive? ? "more" : "less"} time. " \
          "That may be the machine, so the intervals are widened by as much."
      end

      def unexplained(point)
        real = point.rows.map(&:real).find(&:change)
        UNEXPLAINED if real && real.verdict == :inconclusive && !(real.low..real.high).cover?(0.0)
      end

      def fleets? = @report.sources.each_value.any?(&:fleet)

      def sides
        @report.sources.flat_map do |name, source|
          words = source.fleet&.sentence("") || source.release&.then { |release| "release #{Releases.short(release)}." }
          words ? Sections.wrap(words, "#{name.capitalize}:".ljust(8)) : []
        end
      end

      # Where throughput did not move, as under arrivals, latency is the news.
      def lead(point)
        known = point.rows.select { |row| row.real.change }
        moved = known.select { |row| %i[helps hurts].include?(row.real.verdict) }
        order = fleets? ? %i[p95 mean] : %i[throughput p95 mean]
        row = order.filter_map { |metric| moved.find { _1.metric == metric } }.first || known.first
        return "Too few units finished at #{point.name} to compare. Run both for longer." unless row

        "At #{point.name}, #{Figures::METRICS.fetch(row.metric)} changed by #{Figures.change(row.real)}#{judged(row)}."
      end

      def judged(row)
        return unless row.outcome

        against = " to check against the prediction" if row.outcome == :inconclusive
        ", #{OUTCOMES.fetch(row.outcome)}#{against}: #{Figures.change(row.predicted)}"
      end

      def cause(point)
        cause = point.cause
        return unknown(cause) unless cause.known?

        faster = "#{cause.target} #{Figures.faster(cause.speedup)}" if cause.speedup
        settings = cause.settings.map { |name, count| Diagnosis::ChangeWords.setting(name, count) }
        engine = point.engine == :live ? "from experiments" : "by replay"
        "The prediction is for #{[*faster, *settings].join(" and ")}, #{engine}." \
          "#{" That is judged from the files; --target and --speedup say what you changed." unless cause.stated?}"
      end

      def unknown(cause)
        if cause.target
          return "The second file has no time for #{cause.target}. Say how much faster you made it with --speedup."
        end

        "No target's time fell clearly, so no prediction is shown. Name the change with --target and --speedup."
      end

      def gap(point)
        return unless point.cause.known? && point.rows.none? { |row| row.predicted.change }

        point.reason || "The first profile has no prediction for so large a speedup, or none at all. " \
                        "`gvl_coz run --speedup` chooses those that are tried."
      end

      def metrics(point)
        rows = point.rows.map do |row|
          values = [row.before, row.after].map do |value|
            value && row.metric == :throughput ? "#{Figures.number(value)}/s" : Figures.time(value)
          end
          [Figures::METRICS.fetch(row.metric), *values, Figures.change(row.real), Figures.change(row.predicted),
           OUTCOMES.fetch(row.outcome, "")]
        end
        rows.empty? ? [] : Table.lines([["", "before", "after", "change", "predicted", ""], *rows], left: [0, 5])
      end

      def targets(cause)
        rows = cause.shifts.first(TARGETS_SHOWN).map do |shift|
          change = cause.fall(shift)&.then { |fall| "#{Figures.signed(-fall)}%" }
          [shift.target, Figures.time(shift.before), Figures.time(shift.after), change || "-"]
        end
        return [] if rows.empty?

        ["Time in each unit, without waits for the GVL",
         *Table.lines([%w[target before after change], *rows], left: [0]),
         *Sections.more(cause.shifts.size - rows.size, "ranked lower")]
      end
    end
  end
end
