# frozen_string_literal: true

require_relative "shared_calls"
require_relative "stacks"

module GvlCoz
  module RecordingFile
    # One call tree for several processes, in which each call that they have in common has one number.
    class StackPool
      attr_reader :stacks

      def initialize(shared)
        @shared = shared
        @stacks = Stacks.new
        @frames = {}
        @calls = {}
        @keys = { 0 => 0 }
        @chains = {}
      end

      # The pool's number for each of a process's own stacks, packed.
      def numbers_of_stacks(own)
        frames = {} #: Hash[Integer, Integer]
        (1...own.size).each_with_object([0]) do |stack, numbers|
          parent, frame, line = own.call(stack)
          next numbers << 0 unless parent && frame && line

          numbers << call_number(numbers.fetch(parent), frames[frame] ||= frame_number(own.frame(frame)), line)
        end.pack("L*")
      end

      # The same, for one that shared them. `notes` has the chains of each note, by the number of its first stack.
      def numbers_of_chains(notes)
        notes.sort.each_with_object([0].pack("L")) do |(first, text), numbers|
          next if numbers.bytesize > first * 4

          numbers << ("\0" * ((first * 4) - numbers.bytesize))
          SharedCalls.chains(text).each do |last, length|
            break if numbers.bytesize >= Stacks::MOST_CALLS * 4

            numbers << (@chains[[last, length]] ||= chain_numbers(last, length))
          end
        end
      end

      # The stacks of one that shared them, by its own numbers.
      def stacks_of_chains(notes)
        own = Stacks.new
        own_numbers = {}
        numbers_of_chains(notes).unpack("L*").drop(1).each do |number|
          parent, frame, line = stacks.call(number.to_i)
          own_numbers[number] = own.add_call(own_numbers.fetch(parent, 0), frame || Stacks::NO_FRAME, line.to_i)
        end
        own.tap { own.add_frames(0, stacks.frames(0)) }
      end

      private

      def frame_number(frame) = @frames[frame] ||= stacks.add_frame(frame)
      def call_number(parent, frame, line) = @calls[[parent, frame, line]] ||= stacks.add_call(parent, frame, line)

      def chain_numbers(last, length)
        number = number_of_key(last)
        Array.new(length) { number.tap { number = stacks.call(number)&.first.to_i } }.reverse.pack("L*")
      end

      # Each key is marked on the way up, since a damaged file's may go round in a circle.
      def number_of_key(key)
        path = []
        until @keys.key?(key)
          @keys[key] = 0
          call = @shared.call(key) or break
          parent, frame, line = call
          path << [key, frame_number(@shared.frame(frame) || Stacks::UNKNOWN_FRAME), line]
          key = parent
        end
        path.reverse.reduce(@keys.fetch(key)) do |above, (own, own_frame, own_line)|
          @keys[own] = call_number(above, own_frame, own_line)
        end
      end
    end
  end
end
