# frozen_string_literal: true

require_relative "frame_title"

module GvlCoz
  module Exports
    # The stacks of all the processes in a pprof file, as one tree. A node is a number, and 0 is the empty stack.
    class PprofStacks
      NO_STACK = "(no stack)"

      # From each function's name, file and first line to its id, and from each location's function and line to its.
      attr_reader :functions, :locations

      def initialize(globs)
        @globs = globs
        @functions = {}
        @locations = {}
        @nodes = {}
        @calls = [nil]
      end

      # The stacks that follow are this process's.
      def use(track)
        @recorded = track.stacks
        @scope = track.scope(@globs)
        @known = {}
        @frames = {}
      end

      # `leaf` names a frame to add to the recorded stack.
      def node(stack, leaf)
        node = recorded_node(stack)
        leaf ||= NO_STACK if node.zero?
        leaf ? child(node, id(@functions, [leaf, "", 0]), 0) : node
      end

      # Innermost first.
      def location_ids(node)
        ids = []
        until node.zero?
          node, location = @calls[node]
          ids << location
        end
        ids
      end

      private

      def id(table, key) = table[key] ||= table.size + 1

      def child(parent, function, line)
        call = [parent, id(@locations, [function, line])]
        @nodes[call] ||= (@calls << call).size - 1
      end

      def recorded_node(stack)
        missing = []
        while !@known.key?(stack) && (call = @recorded.call(stack))
          missing << [stack, call]
          stack = call[0]
        end
        missing.reverse.reduce(@known.fetch(stack, 0)) do |parent, (own, (_parent, frame, line))|
          function = @frames.fetch(frame) { @frames[frame] = function_id(frame) }
          @known[own] = function ? child(parent, function, line) : parent
        end
      end

      # Nil for a frame that is out of scope.
      def function_id(number)
        frame = @recorded.frame(number)
        return unless FrameTitle.shown?(frame, @scope)

        id(@functions, [*FrameTitle.with_file(frame, @scope).map(&:to_s), frame[2].to_i])
      end
    end
  end
end
