# frozen_string_literal: true

module GvlCoz
  module Exports
    # Rows of integers, too many for memory. Each begins with a start and a finish, and they are read in order of
    # their starts. They must come almost in that order, since the exceptions stay in memory.
    class Rows
      # Reads the rows of a list of packed batches, one at a time.
      class Cursor
        # Nil after the last.
        attr_reader :row

        def initialize(batches)
          @batches = batches.dup
          @numbers = []
          @at = 0
          advance
        end

        def advance
          if @at == @numbers.size
            @numbers = @batches.shift.to_s.unpack("q*")
            @at = 0
          end
          width = @numbers[@at]
          @row = width && @numbers[@at + 1, width]
          @at += width + 1 if width
        end

        # Of two that start together, the longer encloses the other.
        def before?(other)
          mine = row
          theirs = other.row
          mine[0] < theirs[0] || (mine[0] == theirs[0] && mine[1] > theirs[1])
        end
      end

      # Yields the rows of them all.
      def self.merge(*lists)
        cursors = lists.flat_map(&:cursors).select(&:row)
        until cursors.empty?
          first = cursors[0]
          cursors.each { |cursor| first = cursor if cursor.before?(first) } if cursors.size > 1
          yield first.row
          first.advance
          cursors.delete(first) unless first.row
        end
      end

      # `batch` is how many integers to gather before they go to the spool.
      def initialize(spool, batch)
        @spool = spool
        @batch = batch
        @batches = []
        @numbers = []
        @late = []
        @latest = 0
      end

      def <<(row)
        if row[0] < @latest
          @late << row
        else
          @latest = row[0]
          flush if (@numbers << row.size).concat(row).size >= @batch
        end
        self
      end

      def flush
        @batches << @spool.keep(@numbers.pack("q*")) unless @numbers.empty?
        @numbers = []
      end

      def cursors
        flush
        late = @late.sort_by { |start, finish| [start, -finish] }.flat_map { |row| [row.size, *row] }
        [Cursor.new(@batches), Cursor.new([late.pack("q*")])]
      end
    end
  end
end
