# frozen_string_literal: true

module GvlCoz
  module RecordingFile
    # The calls and frames that forked children wrote once for all of them, by their keys.
    class SharedCalls
      CALL = "q<3l<"
      CALL_BYTES = 28
      CHAIN = "q<v"
      CHAIN_BYTES = 10

      # Each is the key of a chain's last call, and how many calls it has.
      def self.chains(text) = rows(text, CHAIN, CHAIN_BYTES)

      def self.rows(text, layout, size)
        bytes = text.unpack1("m").to_s
        Array.new(bytes.bytesize / size) { |index| bytes.unpack(layout, offset: index * size) }
      end

      def initialize
        @calls = {}
        @frames = {}
      end

      def add(note)
        note["frames"]&.each { |key, *frame| @frames[key.to_i] = frame }
        SharedCalls.rows(note["calls"].to_s, CALL, CALL_BYTES).each { |key, *call| @calls[key] = call }
      end

      # Its parent's key, its frame's, and its line. Each is nil if its record was lost.
      def call(key) = @calls[key]
      def frame(key) = @frames[key]
    end
  end
end
