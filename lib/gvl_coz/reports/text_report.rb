# frozen_string_literal: true

require_relative "fleet_text"
require_relative "labels"
require_relative "live_text"
require_relative "opening_text"
require_relative "replay_text"
require_relative "screen"
require_relative "sections"

module GvlCoz
  module Reports
    # Findings as plain text: for each point its causes and changes, then what they rest on, then the warnings.
    class TextReport
      # On one screen, these come before all but the first answer.
      FIRST_WARNINGS = 3

      # A recording with nothing predicted.
      def self.measured(recording)
        Sections.join([Sections.extent(recording)], *Labels.sections(recording.measurements),
                      *Sections.contention(recording), Sections.allocations(recording.allocations),
                      Sections.warnings(recording.warnings))
      end

      def initialize(findings)
        @findings = findings
        @live = findings.live&.then { |live| LiveText.new(live) }
        @replay = findings.replay&.then { |replay| ReplayText.new(replay) }
        @fleet = findings.fleet&.then { |fleet| FleetText.new(fleet) }
      end

      def to_s = screen.all
      def one_screen(hint = "--all shows the rest.") = screen.fitted(hint)

      private

      def screen
        asked = @replay&.asked.to_a.map { |lines| [Screen::Section.new(0, lines)] }
        of_fleet = @fleet&.details.to_a.map { |lines| [Screen::Section.new(Screen::NEVER, lines)] }
        Screen.new([@fleet&.opening.to_a, *(asked.empty? ? answers + details : asked), *of_fleet, warnings])
      end

      def answers
        points = @findings.diagnoses.map(&:point) | @findings.statements.map(&:point)
        points.each_with_index.flat_map do |point, index|
          diagnosis = @findings.diagnoses.find { |one| one.point == point }
          opening = diagnosis && OpeningText.new(diagnosis, heading(point), first: index.zero?, label: @findings.label)
          [*opening&.paragraphs, statements(point, diagnosis, index.zero? ? 0 : 2)]
        end
      end

      def heading(point) = @findings.baseline(point)&.then { Sections.baseline(_1) } || Text.printable("Point #{point}")

      def statements(point, diagnosis, later)
        own = @findings.statements.select { |statement| statement.point == point }
        both = own.filter_map(&:engine).uniq.size > 1 && @replay
        sections = own.map do |statement|
          text = both && statement.engine == :replay ? "By replay: #{statement.text}" : statement.text
          Screen::Section.new(rank(statement, diagnosis, own) + later, Sections.wrap(text))
        end
        sections << Screen::Section.new(4 + later, @replay&.assumed(point).to_a)
      end

      # Each engine's first sentence is its answer, or why it has none, unless the changes above have said it.
      def rank(statement, diagnosis, all)
        return diagnosis&.queue? ? Screen::NEVER : 2 if statement.topic == :threads
        return 4 unless statement.equal?(all.find { |one| one.engine == statement.engine && one.topic == :fix })

        statement.engine == :replay && diagnosis&.predicts? ? 5 : 0
      end

      # Tables would bury a recording's changes, or the reason that it has none. A profile's ranking is its answer.
      def details
        rank = @replay ? Screen::NEVER : 7
        [*@live&.details, *@replay&.details].map { |lines| [Screen::Section.new(rank, lines)] }
      end

      def warnings
        @findings.warnings.each_with_index.map do |warning, index|
          Screen::Section.new(index < FIRST_WARNINGS ? 0 : 5, Sections.warnings([warning]))
        end
      end
    end
  end
end
