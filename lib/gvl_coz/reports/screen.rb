# frozen_string_literal: true

require_relative "sections"

module GvlCoz
  module Reports
    # Fits a report's sections on one screen. They keep their order, and the least important are left out.
    class Screen
      ROWS = 30

      # The rank of what is only for `all`.
      NEVER = 100

      # Those of rank 0 are always shown, and then the lowest ranks that fit.
      Section = Struct.new(:rank, :lines)

      # A paragraph is a list of sections, and a blank line follows it.
      def initialize(paragraphs)
        @paragraphs = paragraphs.map { |sections| sections.reject { |section| section.lines.empty? } }
      end

      def all = join { true }

      # `hint` says how to see the rest.
      def fitted(hint)
        kept = choose
        return all if kept.size == @paragraphs.sum(&:size)

        "#{join { |section| kept.key?(section) }}\n#{hint}\n"
      end

      private

      def join(&) = Sections.join(*@paragraphs.map { |sections| sections.select(&).flat_map(&:lines) })

      # Within a paragraph nothing is shown once a more important section has been left out, since it may rest on that.
      def choose
        room = ROWS - 1
        closed = []
        by_rank.each_with_object({}.compare_by_identity) do |(section, paragraph), kept|
          size = section.lines.size + (kept.value?(paragraph) ? 0 : 1)
          next closed << paragraph if section.rank.positive? && (size > room || closed.include?(paragraph))

          room -= size
          kept[section] = paragraph
        end
      end

      def by_rank
        pairs = @paragraphs.each_with_index.flat_map do |sections, paragraph|
          sections.select { |section| section.rank < NEVER }.map { |section| [section, paragraph] }
        end #: Array[untyped]
        pairs.sort_by.with_index { |(section, _paragraph), index| [section.rank, index] }
      end
    end
  end
end
