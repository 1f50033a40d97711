# frozen_string_literal: true

require_relative "labels"
require_relative "live_text"
require_relative "replay_text"
require_relative "sections"

module GvlCoz
  module Reports
    # Findings as plain text: the answers, then what they rest on, then the warnings.
    class TextReport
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
      end

      def to_s
        brief = @replay&.brief unless @findings.replay&.full?
        sections = brief || [*answers, *@live&.details.to_a, *@replay&.details.to_a]
        Sections.join(*sections, Sections.warnings(@findings.warnings))
      end

      private

      def answers
        own = @live&.answers || {}
        replayed = @replay&.answers || {}
        own.merge(replayed) do |_point, live_lines, replay_lines|
          [*live_lines, "By replay of the recording:", *replay_lines.map { |line| "  #{line}" }]
        end.values
      end
    end
  end
end
