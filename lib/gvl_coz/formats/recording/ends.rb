# frozen_string_literal: true

require_relative "notes"
require_relative "reader"

module GvlCoz
  module RecordingFile
    # The first and the last note of a recording, read without what lies between them.
    class Ends
      # Bytes read from each end: enough for nearly every note, and then for any that gvl_coz writes.
      TRIES = [4096, 256 * 1024].freeze

      class << self
        # Nil unless the bytes begin with a sound one, of a version that can be read.
        def header_in(bytes) = note_at(bytes, 0, "header")&.first

        # The note, its stream, and where its chunk ends. Nil unless it is sound and of that type.
        def note_at(bytes, offset, type)
          magic, version, kind, stream, size, checksum = bytes.unpack(Reader::HEADER, offset:) #: untyped
          return unless magic == Reader::MAGIC && kind == "N" && checksum && version <= FileFormat::RECORDING.version

          payload = bytes.byteslice(offset + Reader::HEADER_BYTES, size).to_s
          note = Notes.parse(payload) if Native.checksum(payload) == checksum
          [note, stream, offset + Reader::HEADER_BYTES + size] if note && note["type"] == type
        end
      end

      def initialize(file)
        @file = file
        @size = file.size
      end

      def header
        TRIES.each do |length|
          note, @stream = Ends.note_at(read(0, length), 0, "header")
          return note if note
        end
        nil
      end

      # Nil unless the file ends with a sound one, from the process that wrote the header.
      def ending
        TRIES.each do |length|
          bytes = read([@size - length, 0].max, length)
          offset = bytes.rindex(Reader::MAGIC) or next
          note, stream, finish = Ends.note_at(bytes, offset, "end")
          return note if stream == @stream && finish == bytes.bytesize
        end
        nil
      end

      private

      def read(offset, length) = @size.zero? ? "".b : @file.pread(length, offset)
    end
  end
end
