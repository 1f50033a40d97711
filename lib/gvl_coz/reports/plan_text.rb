# frozen_string_literal: true

require_relative "sections"
require_relative "table"
require_relative "../support/figures"
require_relative "../values/rows"

module GvlCoz
  module Reports
    # A plan for a terminal, from its JSON form.
    class PlanText
      def initialize(plan)
        @plan = plan
        @goal = plan.fetch(:goal)
        @best = plan[:best]
        @warnings = plan.fetch(:warnings).map { |warning| ReportWarning.new(warning[:code], warning[:message]) }
      end

      def to_s
        assumptions = @plan.fetch(:assumptions).flat_map { |text| Sections.wrap(text, "  - ") }
        Sections.join(Sections.wrap(question), Sections.wrap(answer), configuration, table,
                      Sections.warnings(@warnings.drop(@best ? 0 : 1)),
                      assumptions.empty? ? [] : ["This assumes:", *assumptions])
      end

      def question
        subject = [@plan[:point], @plan[:label]].compact.join(", with the latency of ")
        size = [Text.count(@goal[:cores], "core"), *@goal[:memory]&.then { |bytes| Figures.bytes(bytes) }].join(" and ")
        limit = ", within #{Text.count(@goal[:connections], "database connection")}" if @goal[:connections]
        "Goal for #{subject}: #{Figures.number(@goal[:rate])} a second with a p95 of #{Figures.time(@goal[:p95])}, " \
          "and room for #{Figures.percent(@goal[:spare])} more, on hosts with #{size}#{limit}."
      end

      def answer
        best = @best or return refusal
        processes = "#{best[:processes]} process#{"es" unless best[:processes] == 1}"
        "Run #{Text.count(best[:hosts], "host")}#{", each" if best[:hosts] > 1} with #{processes} of " \
          "#{Text.count(best[:threads], "thread")}. The p95 would be #{p95(best)}. It would saturate at " \
          "#{Figures.number(best[:capacity])} a second, and your rate is " \
          "#{Figures.percent(best[:utilisation])} of that."
      end

      # The heading first. The page has the same table.
      def rows
        options = [@best, *@plan.fetch(:options)].compact
        columns = options.map { |option| cells(option).compact }
        columns.empty? ? [] : [columns.fetch(0).keys, *columns.map(&:values)]
      end

      private

      def refusal
        reason = @warnings.fetch(0)
        "#{reason.code == "cannot_replay" ? "No plan can be made from this recording" : "Nothing meets this goal"}. " \
          "#{reason.message} [#{reason.code}]"
      end

      def p95(option)
        value, low, high = option.fetch(:p95).values_at(:value, :low, :high).map { |seconds| Figures.time(seconds) }
        "#{value} (#{low} to #{high})"
      end

      def cells(option)
        { **%w[hosts processes threads].to_h { |name| [name, option[name.to_sym].to_s] },
          "p95" => p95(option), "capacity" => Figures.number(option[:capacity]),
          "used" => Figures.percent(option[:utilisation]), "connections" => option[:connections].to_s,
          "memory a host" => option[:memory]&.then { |bytes| Figures.bytes(bytes) },
          "cost" => option[:cost]&.then { |cost| cost.round(4).to_s.delete_suffix(".0") } }
      end

      def configuration
        files = @best&.fetch(:configuration) || {}
        files.flat_map { |file, text| ["In #{file}:", *text.lines.map { |line| "  #{line.chomp}" }] }
      end

      def table = @best ? ["Set-ups that meet the goal, cheapest first", *Table.lines(rows, left: [])] : []
    end
  end
end
