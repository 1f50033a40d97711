# frozen_string_literal: true

require_relative "merged_stacks"

module GvlCoz
  module Reports
    # The boxes of one flame graph. A Rails stack is 150 calls deep, so library frames that only pass their time on
    # are folded away, and only the heaviest boxes are kept.
    class FlameGraph
      # More would swell the page, and less of the time than this is a few pixels wide.
      MOST_BOXES = 500
      MOST_DEPTH = 80
      SMALLEST = 0.003

      # Of a library box's time. A library frame under it that passes on this much is folded into it.
      PASSED_ON = 0.7

      # `calls` are those of MergedStacks that it stands for, and `folded` counts the frames that it hides.
      Box = Struct.new(:frame, :calls, :times, :weight, :parent, :depth, :folded)

      # `label` is nil for all units.
      def initialize(stacks, label)
        @stacks = stacks
        @times = stacks.times(label)
      end

      # Seconds held, waited and blocked.
      def totals = @totals ||= times_of([MergedStacks::ROOT])

      # Each comes after its parent, which it has by number.
      def boxes
        @boxes ||= begin
          kept = []
          waiting = [box(@stacks.frames.fetch(MergedStacks::ROOT), [MergedStacks::ROOT])]
          while kept.size < MOST_BOXES && (heaviest = waiting.pop)
            expand(heaviest, kept.size).each { |child| enqueue(waiting, child) }
            kept << heaviest
          end
          kept
        end
      end

      private

      def times_of(calls) = @times.map { |list| calls.sum(0.0) { |call| list.fetch(call) } }
      def library?(box) = !@stacks.frame(box.frame).own

      # Each of the three graphs counts alike, however little time it has.
      def weight(times) = times.zip(totals).sum(0.0) { |time, all| all&.positive? ? time / all : 0.0 }
      def box(frame, calls) = times_of(calls).then { |times| Box.new(frame, calls, times, weight(times), nil, 0, 0) }
      def callees(box) = box.calls.flat_map { |call| @stacks.callees.fetch(call).values }
      def group(calls) = calls.group_by { |call| @stacks.frames.fetch(call) }.map { |frame, same| box(frame, same) }

      # Lightest first.
      def enqueue(waiting, box)
        waiting.insert(waiting.bsearch_index { |other| other.weight >= box.weight } || waiting.size, box)
      end

      def expand(parent, number)
        return [] if parent.depth == MOST_DEPTH

        children(parent).select { |child| child.weight >= SMALLEST }.each do |child|
          child.parent = number
          child.depth = parent.depth + 1
        end
      end

      def children(parent)
        found = group(callees(parent))
        while library?(parent) && (hidden = found.find { |child| passes_on?(child, parent) })
          parent.folded += 1
          found = group(found.reject { |child| child.equal?(hidden) }.flat_map(&:calls) + callees(hidden))
        end
        found
      end

      def passes_on?(child, parent)
        least = PASSED_ON * parent.weight
        library?(child) && child.weight > least && weight(times_of(callees(child))) > least
      end
    end
  end
end
