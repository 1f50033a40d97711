# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Diff
    # What was changed at one point: as the user said, or as far as the two files show.
    class Cause
      # A smaller fall in a target's time is not taken for a change.
      SMALLEST = 0.15
      SMALLEST_SHARE = 0.01

      # A target's time includes its waits for the GVL, so others fall with the one that was changed. Of those that
      # fell nearly as far as any, it is taken to be the one that was predicted to gain most.
      NEARLY = 0.7

      # A target's seconds in each unit.
      Shift = Struct.new(:target, :before, :after)

      # `settings` are the threads and processes that differ, where both files say.
      attr_reader :target, :speedup, :settings, :shifts

      # `ranks` are from before the change, and `periods` from before and after it.
      def initialize(ranks, periods, settings, target, speedup)
        @settings = settings
        @stated = !target.nil?
        before, after = periods
        @shifts = (ranks.map(&:target) | [target].compact).filter_map { |each| shift(each, before, after) }
        chosen = target ? shifts.find { |each| each.target == target } : likeliest(ranks)
        @speedup = chosen && (speedup || fall(chosen)&.clamp(0.0, 0.9)&.round(2))
        @target = chosen&.target
      end

      def stated? = @stated && !target.nil?
      def known? = !speedup.nil? || settings.any?
      def fall(shift) = shift.after&.then { |after| 1 - (after / shift.before) }
      def to_h = { target:, speedup:, stated: stated?, **settings }

      private

      def shift(target, before, after)
        seconds = before.seconds_in(target)
        Shift.new(target, seconds, after.seconds_in(target)) if seconds&.positive?
      end

      # With other threads or processes, every target's waits change.
      def likeliest(ranks)
        return if settings.any?

        large = ranks.select { |rank| rank.share.to_f >= SMALLEST_SHARE }.map(&:target) - [Target::GVL]
        fallen = shifts.select { |each| large.include?(each.target) && fall(each).to_f >= SMALLEST }
        furthest = fallen.map { |each| fall(each).to_f }.max.to_f
        fallen.find { |each| fall(each).to_f >= furthest * NEARLY }
      end
    end
  end
end
