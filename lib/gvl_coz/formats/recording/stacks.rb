# frozen_string_literal: true

module GvlCoz
  module RecordingFile
    # A recorded process's call tree. A stack is a number, and 0 is the empty one.
    class Stacks
      UNKNOWN_FRAME = ["(unknown)", nil, nil, false].freeze

      # A bound on what a file may claim, so that a damaged one cannot take much memory.
      MOST_CALLS = 2**18

      NO_FRAME = 2**30
      LOST_CALL = [0, NO_FRAME, 0].pack("l<*").freeze
      CALL_BYTES = LOST_CALL.bytesize

      def initialize
        @frames = []
        @calls = LOST_CALL.dup
      end

      def add_frames(first, frames)
        @frames[first, frames.size] = frames
      end

      def accept_calls?(payload)
        first = payload.unpack1("V") #: untyped
        count, rest = (payload.bytesize - 4).divmod(CALL_BYTES)
        return false unless first&.positive? && rest.zero? && first + count <= MOST_CALLS

        @calls << (LOST_CALL * (first - size)) if first > size
        @calls[first * CALL_BYTES, count * CALL_BYTES] = payload.byteslice(4..).to_s.b
        true
      end

      # Each returns the new one's number.
      def add_frame(frame) = (@frames << frame).size - 1

      def add_call(parent, frame, line)
        [parent, frame, line].pack("l<3", buffer: @calls)
        size - 1
      end

      # A stack's parent, frame number and line. Nil for the empty stack, or one whose record was lost.
      def call(stack)
        return unless stack < size

        parent, frame, line = @calls.unpack("l<3", offset: stack * CALL_BYTES) #: [Integer, Integer, Integer]
        [parent, frame, line] if parent.between?(0, stack - 1) && frame.between?(0, NO_FRAME - 1)
      end

      def size = @calls.bytesize / CALL_BYTES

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

      # As the C core gives them to a CallTree, but that a damaged file's may name parents that come later.
      def calls(first) = @calls.byteslice((first * CALL_BYTES)..).to_s
      def frames(first) = (first...@frames.size).map { |number| frame(number) }
    end
  end
end
