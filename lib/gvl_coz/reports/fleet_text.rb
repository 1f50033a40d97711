# frozen_string_literal: true

require_relative "screen"
require_relative "sections"
require_relative "table"
require_relative "../diagnosis/change_words"
require_relative "../formats/releases"
require_relative "../support/figures"
require_relative "../support/spans"
require_relative "../values/estimate"

module GvlCoz
  module Reports
    # A fleet's sections of the text report: a few lines to open it with, and its tables.
    class FleetText
      # Of the trend in one line: a mark for each step, from the least to the most.
      LEVELS = "_.:-=+*#"
      MOST_MARKS = 30

      FIGURES = ["processes", "a second", "mean", "p95", "GVL held", "waiting", "held a unit"].freeze
      CHANGES = { held_per_unit: "GVL time for each unit", mean: "mean latency", p95: "p95 latency" }.freeze
      LONG_WAITS_SHOWN = 5

      def initialize(findings)
        @findings = findings
        @fleet = findings.to_h
        @main = @fleet.dig(:busiest, :points, 0)
      end

      def opening
        [Screen::Section.new(0, Sections.wrap([@findings.sentence, size].compact.join(" "))),
         Screen::Section.new(1, comparison), Screen::Section.new(1, trend_line)]
      end

      def details = [*trends, *releases, long_waits]

      private

      def size
        return unless @main

        processes = Diagnosis::ChangeWords.setting(:processes, [@main[:processes].round, 1].max)
        "Then #{processes} on #{Text.count([@main[:hosts].round, 1].max, "host")} finished " \
          "#{Figures.number(@main[:rate])} a second at #{@main[:point]}."
      end

      def comparison
        own = @fleet[:releases].find { |release| release[:release] == @fleet[:release] }
        row = own[:points].find { |one| one[:change] } or return []
        changes = CHANGES.except(:mean).filter_map do |key, name|
          "#{name} #{change(row, key)}" if row.dig(:change, key, :change)
        end
        Sections.wrap("Since release #{Releases.short(row[:before])}, at #{row[:point]}: " \
                      "#{changes.empty? ? "too few segments to compare" : changes.join(", ")}.")
      end

      def trend_line
        rates = rates_by_period
        return [] if rates.size < 2

        steps = rates.each_slice(rates.size.fdiv(MOST_MARKS).ceil).map { |same| same.max.to_f }
        most = [steps.max.to_f, 1e-9].max
        marks = steps.map { |rate| LEVELS[(rate / most * (LEVELS.size - 1)).round] }.join
        Sections.wrap("Trend over #{Figures.span(@fleet[:to] - @fleet[:from])}: #{marks} " \
                      "(#{Figures.number(rates.min)} to #{Figures.number(rates.max)} a second).")
      end

      # Releases in one period add up for as long as they ran side by side.
      def rates_by_period
        rows = @fleet[:trend].select { |row| @main && row[:point] == @main[:point] }
        rows.group_by { |row| (row[:from] / @fleet[:period]).floor }.values.map do |same|
          units = same.sum(0.0) { |row| row[:rate] * (row[:to] - row[:from]) }
          units / Spans.covered(same.map { |row| row.values_at(:from, :to) })
        end
      end

      def figures(row)
        [row[:processes].round.to_s, Figures.number(row[:rate]), Figures.time(row[:mean]), Figures.time(row[:p95]),
         Figures.percent(row[:held]), Figures.number(row[:waiting]), Figures.time(row[:held_per_unit])]
      end

      def start(row) = Figures.moment(row[:from]).delete_suffix(" UTC")
      def change(row, key) = Figures.change(Estimate.new(:mean, **row.dig(:change, key).to_h))

      def trends
        @fleet[:trend].group_by { |row| row[:point] }.map do |point, rows|
          body = rows.map do |row|
            busiest = row[:release] == @fleet[:release] && row[:from] == @fleet.dig(:busiest, :from)
            [start(row), Releases.short(row[:release]), *figures(row), busiest ? "busiest" : ""]
          end
          [Text.printable("Trend at #{point}, in periods of #{Figures.span(@fleet[:period])}"),
           *Table.lines([["from (UTC)", "release", *FIGURES, ""], *body], left: [0, 1, FIGURES.size + 2])]
        end
      end

      def releases
        return [] if @fleet[:releases].one?

        all = @fleet[:releases].flat_map { |release| release[:points].map { |row| release.merge(row) } }
        all.group_by { |row| row[:point] }.flat_map do |point, rows|
          body = rows.map { |row| [Releases.short(row[:release]), start(row), *figures(row)] }
          [[Text.printable("Releases at #{point}"),
            *Table.lines([["release", "from (UTC)", *FIGURES], *body], left: [0, 1])], changes(rows)]
        end
      end

      def changes(rows)
        body = rows.select { |row| row[:change] }.map do |row|
          [Releases.short(row[:release]), *CHANGES.keys.map { |key| change(row, key) }]
        end
        return [] if body.empty?

        ["Since the release before each. Latency also moves with the load.",
         *Table.lines([["release", *CHANGES.values], *body], left: [0])]
      end

      def long_waits
        count, latest = @fleet[:long_waits].values_at(:count, :latest)
        return [] if count.zero?

        [*Sections.wrap("Kept around a long wait, and in none of these figures: #{Text.count(count, "segment")}. " \
                        "Give one by itself to see what happened. The latest:"),
         *latest.first(LONG_WAITS_SHOWN).map { |row| "  #{Text.printable(row[:path])}" }]
      end
    end
  end
end
