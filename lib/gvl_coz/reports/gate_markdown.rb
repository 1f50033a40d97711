# frozen_string_literal: true

require_relative "gate_words"

module GvlCoz
  module Reports
    # What the gate found, as a comment for a pull request. All text from the files is in code spans, in which GitHub
    # and GitLab make nothing of HTML, links or mentions.
    class GateMarkdown
      # GitHub takes 65,536 characters. In bytes, each of the five parts gets this much.
      PART = 12_000

      LONGEST_NAME = 200
      LONGEST_WARNING = 600

      def initialize(gate, warnings)
        @words = GateWords.new(gate) { |name| code(name, LONGEST_NAME) }
        @warnings = warnings
      end

      def to_s
        suspects = findings(@words.suspects)
        parts = ["### gvl_coz: #{@words.headline}", findings(@words.regressions),
                 *([@words.suspects_title, suspects] unless suspects.empty?), fitted(@words.notes.map { "- #{_1}" }),
                 folded("The change for each unit", table), folded("Warnings", warnings)]
        "#{parts.reject(&:empty?).join("\n\n")}\n"
      end

      private

      def code(text, longest)
        line = Text.printable(text)
        line = "#{line[0, longest / 2]}...#{line[(-longest / 2)..]}" if line.size > longest
        fence = "`" * (line.scan(/`+/).map(&:size).max.to_i + 1)
        line.match?(/\A(?:[` ]|\z)|[` ]\z/) ? "#{fence} #{line} #{fence}" : "#{fence}#{line}#{fence}"
      end

      def findings(all) = fitted(all.map { |name, sentences| ["- #{name}", *sentences].join("\n  - ") })
      def warnings = fitted(@warnings.map { |warning| "- #{code(warning.message, LONGEST_WARNING)}" })
      def folded(title, body) = body.empty? ? "" : "<details><summary>#{title}</summary>\n\n#{body}\n\n</details>"

      # A pipe ends a cell even inside a code span. Renderers disagree about a backslash before its escape.
      def table
        heading, *rows = @words.table.map do |row|
          "| #{row.map { |cell| cell.gsub(/\\(?=\|)/) { "\\x5C" }.gsub("|") { "\\|" } }.join(" | ")} |"
        end
        rows.empty? ? "" : fitted([heading.to_s, "| :-- |#{" --: |" * (heading.to_s.count("|") - 2)}", *rows])
      end

      def fitted(lines)
        left = PART
        kept = lines.take_while { |line| (left -= line.bytesize + 1) >= 0 }
        [*kept, *("\nAnd #{lines.size - kept.size} more, which `--json` lists." if kept.size < lines.size)].join("\n")
      end
    end
  end
end
