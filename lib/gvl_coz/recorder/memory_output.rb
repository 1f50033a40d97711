# frozen_string_literal: true

require_relative "dictionary"
require_relative "../recordings/track"

module GvlCoz
  module Recorder
    # Turns a stopped recording into a Track with no file between, and so with no need for the json gem.
    class MemoryOutput
      attr_reader :track

      def initialize(header)
        @track = Recordings::Track.new
        note("header", header)
        Dictionary.new(self).pass_on(all_threads: true)
        Native.recorded_blocks.each { |block| track.accept?("E", block) }
      end

      def note(type, fields) = track.add_note(JsonLine.plain({ type:, **fields }))
      def calls(bytes) = tap { track.accept?("C", bytes) }
      def warning(code, message) = note("warning", code:, message:)
    end
  end
end
