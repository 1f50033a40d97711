# frozen_string_literal: true

require_relative "../collecting/obstacles"

module GvlCoz
  module Recorder
    # The names behind the numbers in the recorder's events, which only Ruby can tell.
    # Each goes once into one file.
    class NameWriter
      NAME_KINDS = %w[points labels regions queries].freeze

      # `shared` is a forked child's SharedCallWriter, or nil.
      def initialize(writer, shared)
        @writer = writer
        @shared = shared
        @sent = Hash.new(0).merge!("calls" => 1)
      end

      def pass_on(all_threads:)
        pass_on_threads(all_threads)
        @shared = nil if @shared&.outgrown?
        @shared&.pass_on
        pass_on_stacks unless @shared
        NAME_KINDS.each_with_index { |kind, number| pass_on_names(kind, number) }
      end

      # Call it once the writer has been closed.
      def closed
        @shared&.tell_siblings unless @writer.failed? || @writer.behind?
      end

      private

      def pass_on_threads(all)
        changed = Native.recorded_threads(all)
        @writer.note("threads", threads: changed) if changed.any?
      end

      # Calls first: a frame always exists before a call that uses it.
      def pass_on_stacks
        calls = new_calls
        while (frames = Native.frames(@sent["frames"])).any?
          @writer.note("frames", first: @sent["frames"], frames:)
          @sent["frames"] += frames.size
        end
        calls.each do |part|
          @writer.calls(part)
          BackgroundThread.give_way
        end
      end

      # In parts, each led by the number of its first call.
      def new_calls
        parts = []
        until (calls = Native.calls(@sent["calls"])).empty?
          parts << ([@sent["calls"]].pack("V") + calls)
          @sent["calls"] += calls.bytesize / Native::CALL_BYTES
          BackgroundThread.give_way
        end
        parts
      end

      def pass_on_names(kind, number)
        names, overflowed = Native.recorded_names(number, @sent[kind])
        @writer.note("names", kind:, first: @sent[kind], names:) if names.any?
        @sent[kind] += names.size
        # A query past the limit only goes without its name.
        @writer.warning("too_many_names", Obstacles.too_many(kind)) if overflowed && kind != "queries"
      end
    end
  end
end
