# frozen_string_literal: true

require_relative "stack_pool"
require_relative "stacks"

module GvlCoz
  module RecordingFile
    # What one process wrote of its stacks: all of them, or as a forked child, only the keys of those that it shares.
    class WrittenStacks
      attr_reader :in_full

      def initialize(shared)
        @shared = shared
        @in_full = Stacks.new
        @chains = {}
      end

      def add_shared(note)
        @shared.add(note)
        @chains[note["first"]] = note["chains"]
      end

      # By the process's own numbers.
      def stacks = shared? ? @stacks ||= StackPool.new(@shared).stacks_of_chains(@chains) : in_full

      # The pool's number for each, packed.
      def numbers_in(pool) = shared? ? pool.numbers_of_chains(@chains) : pool.numbers_of_stacks(in_full)

      private

      # A child that lived long wrote them all again.
      def shared? = @chains.any? && in_full.size == 1
    end
  end
end
