# frozen_string_literal: true

require_relative "../stacks/target"
require_relative "../values/blame"

module GvlCoz
  module Reports
    # The stacks of a point's units in all of its processes, as one tree of method names. A call is a number, which
    # is greater than its caller's.
    class MergedStacks
      ROOT = 0

      # `target` is nil where a what-if cannot name it, and `own` says whether it is in the user's code.
      Frame = Struct.new(:name, :target, :own)

      # `frames` has the number of each call's frame, and `callees` the calls that it makes.
      attr_reader :frames, :callees

      def initialize(models)
        @numbers = {}
        @frames = [number(Frame.new("all", nil, false))]
        @gc = number(Frame.new(Blame::GC, Target::GC, false))
        @callers = [ROOT]
        @callees = [{}]
        @spent = Hash.new { |all, label| all[label] = [] }
        models.each { |model| add(model) }
      end

      def frame(number) = (@by_number ||= @numbers.keys).fetch(number)

      # Seconds held, waited and blocked: three lists, of the time in each call and in all that it calls.
      def times(label)
        lists = Array.new(3) { Array.new(@callers.size, 0.0) }
        (label ? @spent[label] : @spent.values.flat_map(&:itself)).each do |call, seconds|
          lists.each_with_index { |list, state| list[call] = list.fetch(call) + seconds.fetch(state) }
        end
        lists.each { |list| (list.size - 1).downto(1) { |call| list[@callers.fetch(call)] += list.fetch(call) } }
      end

      private

      def number(frame) = @numbers[frame] ||= @numbers.size

      def add(model)
        calls = calls_in(model.paths)
        model.expenses.select(&:of_job).each do |row|
          call = calls[row.stack] || ROOT
          @spent[row.label] << [call, [row.running, row.waited, row.outside + row.queued]]
          @spent[row.label] << [enter(call, @gc), [row.gc, 0.0, 0.0]] if row.gc.positive?
        end
      end

      # By stack. Frames with no name, such as gvl_coz's, are passed over unless they are the user's.
      def calls_in(paths)
        numbers = {}.compare_by_identity
        (1...paths.size).each_with_object([ROOT]) do |stack, calls|
          frame = paths.frame(stack)
          above = calls.fetch(paths.parent(stack))
          next calls << above unless frame.name || frame.own

          calls << enter(above, numbers[frame] ||= number(describe(frame, paths.where(stack))))
        end
      end

      # A block that was kept and called later has only its line to go by.
      def describe(frame, where)
        name = Text.valid(frame.name || "block at #{where}")
        kind = frame.native ? "native" : "method"
        target = frame.name ? "#{kind}:#{name}" : Text.valid("line:#{where}")
        Frame.new(name, (target if Target.new(target).valid?), frame.own)
      end

      # A method that calls itself, as one does for each of its blocks, stays one call.
      def enter(call, frame)
        return call if @frames.fetch(call) == frame

        @callees.fetch(call)[frame] ||= begin
          @callers << call
          @callees << {}
          (@frames << frame).size - 1
        end
      end
    end
  end
end
