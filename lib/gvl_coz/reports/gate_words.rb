# frozen_string_literal: true

require_relative "../support/figures"

module GvlCoz
  module Reports
    # What the gate found, in sentences and cells. The block spells each name that came from the user's program.
    class GateWords
      HEADINGS = { calls: "queries", releases: "releases", allocations: "objects", held: "held" }.freeze
      SUBJECTS = { calls: "Queries", releases: "Releases of the GVL", allocations: "Objects allocated",
                   held: "Time holding the GVL", blocked: "Time blocked" }.freeze
      FIGURES = { calls: "queries", releases: "releases", allocations: "allocations", hog: "long holds",
                  blocked: "time blocked" }.freeze
      REASONS = { new: "New, so there is nothing to compare with", gone: "Gone",
                  too_few: "Too few units: each side needs 8, or in a profile 8 periods with some",
                  alone: "No other label or unchanged code shows how fast the machine ran" }.freeze

      # A figure that only repeats one of these for the same label is left to the JSON.
      IMPLIED_BY = { releases: %i[calls], blocked: %i[calls releases] }.freeze

      NAMES_LISTED = 8

      # With less of a rise at one site, that is not its cause.
      MOST = 0.5

      # An interval that reaches this far past the threshold says little.
      WIDE = 0.25

      # A smaller change in the machine's pace is not worth a sentence.
      NOTABLE = 0.05

      def initialize(gate, &spell)
        @gate = gate
        @spell = spell
        @several_points = (gate.judged.map(&:first) + gate.unjudged.map(&:first)).uniq(&:point).size > 1
      end

      def headline
        case @gate.verdict
        when :regressed then "#{regressions.size} of #{labels} regressed by more than #{threshold}."
        when :passed then "No sure regression of more than #{threshold} in #{labels}.#{left_out}"
        else "Too little data to judge, so this is not a pass."
        end
      end

      # Each is a label's name and its sentences.
      def regressions = findings(@gate.regressions)

      def suspects
        regressed = @gate.regressions.to_set { |check| [check.point, check.label] }
        findings(@gate.suspects.reject { |check| regressed.include?([check.point, check.label]) })
      end

      def suspects_title = "These may have regressed too much, but it is not sure. A longer run would tell."

      # The heading comes first.
      def table
        metrics = HEADINGS.keys - @gate.unmeasured
        rows = @gate.judged.map do |pair, checks|
          [name(pair), "#{pair.before.units}, #{pair.after.units}",
           *metrics.map { |metric| cell(checks.find { |check| check.metric == metric }) }]
        end
        [["label", "units", *HEADINGS.fetch_values(*metrics)], *rows]
      end

      def notes = [*unjudged, *unmeasured, *unplaced, *imprecise, *machine]

      private

      def threshold = "#{format("%g", @gate.threshold * 100)}%"
      def labels = Text.count(@gate.judged.size, "label")
      def left_out = (" #{@gate.unjudged.size} more could not be judged." if @gate.unjudged.any?)

      def name(named)
        return @spell.call(named.point) unless named.label

        "#{@spell.call(named.label)}#{" at #{@spell.call(named.point)}" if @several_points}"
      end

      def findings(checks)
        checks.group_by { |check| [check.point, check.label] }.values.map do |own|
          shown = own.reject { |check| IMPLIED_BY.fetch(check.metric, []).intersect?(own.map(&:metric)) }
          [name(own.fetch(0)), shown.map { |check| "#{rise(check)}#{site(check)}" }]
        end
      end

      def rise(check)
        before, after = [check.before, check.after].map { |value| amount(check.metric, value) }
        return "It hogs the GVL in #{after} of its units, and did in #{before}." if check.metric == :hog

        if (check.after - (check.before * (1 + check.change.to_f))).abs > check.before / 200
          beside = " beside the unchanged code"
        end
        change = ": #{Figures.change(check)}#{beside}" if check.change
        "#{SUBJECTS.fetch(check.metric)} for each unit went from #{before} to #{after}#{change}."
      end

      def amount(metric, value)
        return Figures.percent(value) if metric == :hog

        %i[held blocked].include?(metric) ? Figures.time(value) : Figures.number(value)
      end

      def site(check)
        target = check.target or return
        place = "#{@spell.call(target)}#{check.site.name&.then { " (#{@spell.call(_1)})" } if check.site.where}"
        return " The time grew most at #{place}." if check.metric == :allocations

        check.share >= MOST ? " Most of the rise is at #{place}." : " The rise is spread out, and largest at #{place}."
      end

      def cell(check)
        return "-" unless check
        return Figures.change(check) if check.metric == :held

        check.change || check.after.zero? ? "#{Figures.signed(check.change)}%" : "+#{Figures.number(check.after)}"
      end

      def listed(names)
        [*names.first(NAMES_LISTED), *("#{names.size - NAMES_LISTED} more" if names.size > NAMES_LISTED)].join(", ")
      end

      def unjudged
        if @gate.judged.empty? && @gate.unjudged.empty?
          return ["The files have no whole unit with a start and an end, such as a request or a job."]
        end

        @gate.unjudged.group_by(&:last).map do |reason, own|
          "Not judged: #{listed(own.map { |pair, _reason| name(pair) })}. #{REASONS.fetch(reason)}."
        end
      end

      def unmeasured
        missing = FIGURES.slice(*@gate.unmeasured).values
        [("Not judged, since these files do not show them: #{missing.join(", ")}." if missing.any?),
         ("Not judged: time held. #{REASONS.fetch(:alone)}." if @gate.unmeasured.include?(:held))].compact
      end

      def unplaced
        return [] if @gate.regressions.empty? || @gate.regressions.any?(&:site)

        ["These files do not show where. Recordings with stacks, from gvl_coz record, name the line."]
      end

      def imprecise
        wide = @gate.checks.select do |check|
          check.metric == :held && check.verdict == :passed && check.high.to_f > @gate.threshold + WIDE
        end
        return [] if wide.empty?

        ["The time held is too noisy to rule out a large rise in #{listed(wide.map { name(_1) })}. Run for longer."]
      end

      def machine
        @gate.machine.select { |_point, change| change.abs >= NOTABLE }.first(NAMES_LISTED).map do |point, change|
          "At #{@spell.call(point)}, the unchanged code took #{Figures.percent(change.abs)} " \
            "#{change.positive? ? "more" : "less"} time. That is put down to the machine, though a change to all " \
            "code alike would look the same."
        end
      end
    end
  end
end
