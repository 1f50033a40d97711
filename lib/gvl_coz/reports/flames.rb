# frozen_string_literal: true

require_relative "flame_graph"
require_relative "merged_stacks"
require_relative "../stacks/target"

module GvlCoz
  module Reports
    # A point's flame graphs, for all of its units and for each label, with what halving the heaviest frames would gain.
    class Flames
      # Each takes a replay.
      REPLAYED = 16
      REPLAYED_FOR_LABEL = 5

      # Of the units' own time. A frame with more is all of the unit, and halving it says nothing of where to look.
      WHOLE = 0.95

      # Against a frame of the user's, which they can edit.
      LIBRARY_WEIGHT = 0.25

      def initialize(diagnosis)
        @diagnosis = diagnosis
        @stacks = MergedStacks.new(diagnosis.models)
      end

      # None for a recording without stacks.
      def to_a
        [nil, *@diagnosis.labels].filter_map do |label|
          graph = FlameGraph.new(@stacks, label)
          describe(graph, label) if stacks?(graph)
        end
      end

      private

      def frame(box) = @stacks.frame(box.frame)
      def stacks?(graph) = graph.boxes.drop(1).any? { |box| frame(box).target != Target::GC }

      # A box is its parent's number, its frame's, the count of frames folded into it, and three times in microseconds.
      def describe(graph, label)
        numbers = {}
        boxes = graph.boxes.map do |box|
          [box.parent, numbers[frame(box)] ||= numbers.size, box.folded, *box.times.map { |time| (time * 1e6).round }]
        end
        gains = heaviest(graph).first(label ? REPLAYED_FOR_LABEL : REPLAYED).filter_map { gain(_1, label) }
        { point: @diagnosis.point, label:, frames: numbers.keys.map(&:to_h), boxes:, gains: }
      end

      # No speedup takes away a wait for the GVL itself.
      def own_time(times) = times.fetch(0) + times.fetch(2)

      # Among equals, the innermost comes first.
      def heaviest(graph)
        whole = WHOLE * own_time(graph.totals)
        weights = graph.boxes.group_by { |box| frame(box) }.to_h { |frame, boxes| [frame, weight(frame, boxes, whole)] }
        frames = weights.keys.sort_by.with_index { |frame, index| [-weights.fetch(frame), -index] }
        frames.filter_map(&:target).uniq
      end

      def weight(frame, boxes, whole)
        seconds = boxes.map { |box| own_time(box.times) }
        return 0.0 if seconds.any? { |time| time > whole }

        seconds.sum(0.0) * (frame.own ? 1 : LIBRARY_WEIGHT)
      end

      def gain(target, label)
        prediction = @diagnosis.trial.predict({ speedup: { target => Target::USUAL_SPEEDUP } }, label) or return
        metric, estimate = @diagnosis.gains.figure(prediction)
        { target:, metric:, estimate: estimate&.to_h, reason: (prediction.reason unless estimate) }
      end
    end
  end
end
