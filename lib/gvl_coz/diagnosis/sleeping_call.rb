# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    # A call of C code that slept without releasing the GVL. A sleeper cannot be sampled, so the recording has only the
    # stack at the next safe point, by when the C method has usually returned.
    class SleepingCall
      # Methods that surround a sleep, or build its arguments or its exception, and do not sleep themselves.
      NEVER_ASLEEP = /\A(?:Array|BasicObject|Class|Comparable|Enumerable|Enumerator|Float|Hash|Integer|Kernel|Method|
                      Module|Numeric|Proc|Range|Regexp|String|Struct|Symbol|Thread|Time|\w*Exception|[\w:]*Error)\b/x

      # At the user's line with the most sleep. Nil if none was placed.
      def self.longest(models)
        calls = models.flat_map { |model| model.track.timeline.sleeps.map { |stack, ticks| new(model, stack, ticks) } }
        calls.group_by(&:where).values.max_by { |same| same.sum(&:ticks) }&.max_by(&:ticks)
      end

      attr_reader :ticks

      def initialize(model, stack, ticks)
        @timeline = model.track.timeline
        @paths = model.paths
        @stack = stack
        @ticks = ticks
      end

      def where = @paths.where(@stack)

      def name
        c_method(unfinished_calls) || c_method(sampled_calls) || c_method(library_calls) ||
          suspects(library_calls).first
      end

      private

      def in_c?(stack) = @paths.frame(stack).path.nil?
      def suspects(stacks) = @paths.names(stacks.reject { @paths.frame(_1).native }).grep_v(NEVER_ASLEEP)
      def c_method(stacks) = suspects(stacks.select { in_c?(_1) }).first
      def library_calls = @paths.outwards(@stack, @paths.own(@stack))

      # One that raises or checks for interrupts is still on the stack.
      def unfinished_calls = @paths.outwards(@stack).take_while { in_c?(_1) }

      # What samples saw that line call, the commonest first.
      def sampled_calls
        counts = Hash.new(0)
        @timeline.each_sample(@timeline.start, @timeline.finish) { |_thread, _time, stack| counts[stack] += 1 }
        counts.select { |stack, _count| @paths.parent(stack) == @stack }.sort_by { |_stack, count| -count }.map(&:first)
      end
    end
  end
end
