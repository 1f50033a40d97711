# frozen_string_literal: true

module GvlCoz
  module Reports
    # Lines of aligned columns. The first row is the heading.
    module Table
      def self.lines(rows, left:)
        cells = rows.map { |row| row.map { |cell| Text.printable(cell) } }
        widths = cells.transpose.map { |column| column.map(&:size).max.to_i }
        cells.map do |row|
          aligned = row.each_with_index.map do |cell, index|
            left.include?(index) ? cell.ljust(widths.fetch(index)) : cell.rjust(widths.fetch(index))
          end
          "  #{aligned.join("  ")}".rstrip
        end
      end
    end
  end
end
