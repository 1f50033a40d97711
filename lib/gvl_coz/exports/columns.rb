# frozen_string_literal: true

require "json"
require_relative "../support/spool"

module GvlCoz
  module Exports
    # A table that comes row by row, and that Firefox Profiler wants column by column.
    class Columns
      # Rows. One call of the JSON generator is much quicker than many.
      BATCH = 2000

      # The block adds the rows. `more` are further keys of the table's object.
      def self.write(io, names, **more)
        spool = Spool.new
        table = new(names, spool)
        yield table
        table.write(io, more)
      ensure
        spool&.close
      end

      def initialize(names, spool)
        @pieces = names.to_h { |name| [name, []] }
        @spool = spool
        @rows = []
        @length = 0
      end

      def <<(row)
        flush if (@rows << row).size == BATCH
      end

      def write(io, more)
        flush
        io << JSON.generate({ length: @length, **more }).chop
        @pieces.each do |name, pieces|
          io << %(,"#{name}":[)
          pieces.each_with_index { |piece, index| io << (index.zero? ? "" : ",") << piece.to_s }
          io << "]"
        end
        io << "}"
      end

      private

      def flush
        @rows.transpose.zip(@pieces.values) do |values, pieces|
          pieces&.push(@spool.keep(JSON.generate(values).b[1...-1].to_s))
        end
        @length += @rows.size
        @rows.clear
      end
    end
  end
end
