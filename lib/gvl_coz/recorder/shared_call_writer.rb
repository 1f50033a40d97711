# frozen_string_literal: true

module GvlCoz
  module Recorder
    # A forked child's stacks, named by keys that come from their content. Only the calls and frames that no sibling
    # has written to the same file are spelt out. Ruby's hashes serve as keys, since a fork keeps their seed.
    class SharedCallWriter
      # A child that outgrows either writes its own stacks in full, which is quicker and depends on no other process.
      MOST_CALLS = 2**15
      LONGEST_LIFE = 10.0

      ANCESTOR = Process.pid
      Native.share_written_keys

      # What tells the file from any other. Nil unless this is a forked child, and another process has begun the file.
      def self.file_key(path)
        file = File.stat(path) unless Process.pid == ANCESTOR
        [path, file.dev, file.ino].hash if file&.file? && file.size.positive?
      rescue SystemCallError
        nil
      end

      def initialize(writer, file_key)
        @writer = writer
        @file_key = file_key
        @until = Clock.now + LONGEST_LIFE
        @frames = []
        @frame_keys = []
        @calls = [0, 0, 0]
        @keys = [0]
        @spelt = {}
      end

      def outgrown? = Clock.now > @until || !Native.calls(MOST_CALLS).empty?

      def pass_on
        first = @keys.size
        take_in
        return if @keys.size == first

        chains = chains_from(first)
        calls = chains.flat_map { |last, _length| unwritten_calls(last) }
        @writer.note("shared_calls", { first:, chains: pack(chains.map { |last, length| [@keys[last], length] }, "q<v"),
                                       **definitions(calls) })
      end

      # Once it is all in the file, and not before: this process may yet be killed.
      def tell_siblings = @spelt.each_key { |key| Native.add_written_key(key) }

      private

      def parent_of(number) = @calls.fetch(3 * number)
      def frame_of(number) = @calls.fetch((3 * number) + 1)
      def line_of(number) = @calls.fetch((3 * number) + 2)
      def pack(rows, layout) = [rows.map { |row| row.pack(layout) }.join].pack("m0")

      # Calls first: a frame always exists before a call that uses it.
      def take_in
        until (calls = Native.calls(@calls.size / 3)).empty?
          @calls.concat(calls.unpack("l<*"))
        end
        until (frames = Native.frames(@frames.size)).empty?
          @frames.concat(frames)
          frames.each { |frame| @frame_keys << [@file_key, frame].hash }
          BackgroundThread.give_way
        end
        (@keys.size...(@calls.size / 3)).each { |number| add_key(number) }
      end

      def add_key(number)
        @keys << [@keys[parent_of(number)], @frame_keys[frame_of(number)], line_of(number)].hash
        BackgroundThread.give_way
      end

      # A new stack adds calls with consecutive numbers, each made by the one before. Pairs of the last and how many.
      def chains_from(first)
        (first...@keys.size).each_with_object([]) do |number, chains|
          chains << [number, 0] unless number > first && parent_of(number) == number - 1
          chains.last[0] = number
          chains.last[1] += 1
        end
      end

      def first_to_spell?(key)
        return false if @spelt.key?(key) || Native.key_written?(key)

        @spelt[key] = true
      end

      # Whoever wrote a call also wrote its callers.
      def unwritten_calls(number)
        numbers = []
        while number.positive? && first_to_spell?(@keys.fetch(number))
          numbers << number
          number = parent_of(number)
        end
        BackgroundThread.give_way
        numbers
      end

      def definitions(calls)
        return {} if calls.empty?

        frames = calls.map { |number| frame_of(number) }.select { |frame| first_to_spell?(@frame_keys.fetch(frame)) }
        rows = calls.map do |number|
          [@keys[number], @keys[parent_of(number)], @frame_keys[frame_of(number)], line_of(number)]
        end
        { calls: pack(rows, "q<3l<"), frames: frames.map { |frame| [@frame_keys[frame].to_s, *@frames[frame]] } }
      end
    end
  end
end
