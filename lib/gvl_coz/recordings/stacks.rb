# frozen_string_literal: true

module GvlCoz
  module Recordings
    # A recorded process's call tree. A stack is a number, and 0 is the empty one.
    class Stacks
      UNKNOWN_FRAME = ["(unknown)", nil, nil, false].freeze
      MOST_CALLS = 2**18
      MOST_FRAMES = 2**15

      def initialize
        @frames = []
        @calls = [nil]
      end

      def add_frames(first, frames)
        @frames[first, frames.size] = frames
      end

      def accept_calls?(payload)
        words = payload.unpack("Vl<*") #: untyped
        first = words.shift
        return false unless first&.positive? && (words.size % 3).zero? && first + (words.size / 3) <= MOST_CALLS

        words.each_slice(3).with_index(first) do |(parent, frame, line), number|
          @calls[number] = [parent, frame, line] if (0...number).cover?(parent) && (0...MOST_FRAMES).cover?(frame)
        end
        true
      end

      # A stack's parent, frame number and line. Nil for the empty stack, or one whose record was lost.
      def call(stack) = @calls[stack]
      def size = @calls.size

      # A frame's name, path, first line and nativeness.
      def frame(number) = @frames[number] || UNKNOWN_FRAME

      # Innermost first: each frame's name, path and line.
      def backtrace(stack)
        frames = []
        while (parent, number, line = call(stack))
          name, path, first_line = frame(number)
          frames << [name, path, first_line && line]
          stack = parent
        end
        frames
      end

      # As the C core gives them to a CallTree.
      def calls(first) = @calls.drop(first).flat_map { |each| each || [0, MOST_FRAMES, 0] }.pack("l<*")
      def frames(first) = (first...@frames.size).map { |number| frame(number) }
    end
  end
end
