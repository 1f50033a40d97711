# frozen_string_literal: true

require_relative "gate_words"
require_relative "sections"
require_relative "table"

module GvlCoz
  module Reports
    # What the gate found, as plain text.
    class GateText
      LABELS_SHOWN = 20

      def initialize(gate)
        @words = GateWords.new(gate) { |name| name }
      end

      def sections
        suspects = findings(@words.suspects)
        [[@words.headline], findings(@words.regressions), suspects.empty? ? [] : [@words.suspects_title, *suspects],
         table, @words.notes.flat_map { |note| Sections.wrap(note) }]
      end

      private

      def findings(all)
        lines = all.first(LABELS_SHOWN).flat_map do |name, sentences|
          [Text.printable(name), *sentences.flat_map { |sentence| Sections.wrap(sentence, "  - ") }]
        end
        lines + Sections.more(all.size - LABELS_SHOWN, "more")
      end

      def table
        rows = @words.table
        return [] if rows.one?

        ["The change for each unit", *Table.lines(rows.first(LABELS_SHOWN + 1), left: [0]),
         *Sections.more(rows.size - 1 - LABELS_SHOWN, "that take less time")]
      end
    end
  end
end
