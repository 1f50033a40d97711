# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Replay
    # Turns targets into the regions and frames of one process, as the C core takes them.
    class Aims
      # The numbers are those of offline/replay/costs.h.
      KINDS = { "region" => 0, "event" => 0, "wait" => 2, "gc" => 3, "calls" => 4 }.freeze
      AT_FRAME = 1
      EVERY_LINE = -1

      def initialize(track, tree)
        @track = track
        @tree = tree
      end

      # The method that stands for a line which YJIT hides, or nil.
      def stand_in(target) = (@tree.fallback_for(target) if Target.new(target).sampled?)

      def pack(targets)
        rows = targets.each_with_index.flat_map do |target, index|
          kind = KINDS.fetch(Target.new(target).kind, AT_FRAME)
          places(target).flat_map { |number, line| [kind, number, index, line || EVERY_LINE] }
        end
        rows.pack("l*")
      end

      private

      def places(target)
        return { @track.number_of("regions", Target.new(target).region_name) => nil } if Target.new(target).region?
        return @tree.aim_for(stand_in(target) || target) if Target.new(target).sampled?

        target == Target::GC ? { 0 => nil } : {}
      end
    end
  end
end
