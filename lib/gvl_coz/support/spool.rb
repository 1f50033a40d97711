# frozen_string_literal: true

require_relative "files"

module GvlCoz
  # Keeps bytes for later: the first of them in memory, and the rest in a temporary file that has no name.
  class Spool
    # Bytes. Most recordings fit, and need no disk.
    IN_MEMORY = 8 << 20

    # Stands in for a String that is in the file.
    Piece = Struct.new(:file, :offset, :bytesize) do
      # @implements Piece
      def to_s = file.pread(bytesize, offset)
    end

    def initialize(in_memory = IN_MEMORY)
      @room = in_memory
      @written = 0
    end

    # `to_s` on the result gives the bytes back.
    def keep(bytes)
      return bytes if bytes.empty? || (@room -= bytes.bytesize) >= 0

      file.write(bytes)
      @written += bytes.bytesize
      Piece.new(file, @written - bytes.bytesize, bytes.bytesize)
    rescue SystemCallError
      @room = Float::INFINITY # With no disk to be had, memory may still do.
      bytes
    end

    def close = @file&.close

    private

    def file
      @file ||= Files.temporary.tap do |fresh|
        File.delete(fresh.path.to_s)
        fresh.sync = true
      end
    end
  end
  private_constant :Spool
end
