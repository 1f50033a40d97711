# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Diff
    # What was changed at one point: as the user said, or as far as the two files show.
    class Cause
      # A smaller fall in a target's time is not taken for a change.
      SMALLEST = 0.15

      # A target with less of the time than this is too noisy to be taken for the cause.
      SMALLEST_SHARE = 0.01

      # The callers of a target that was changed fall with it, and a small one may fall by chance. Of those that fell
      # nearly as far as any, it is taken to be the one that saved the most time.
      NEARLY = 0.7

      # A target's seconds in each unit, without its waits for the GVL.
      Shift = Struct.new(:target, :before, :after)

      # Neither engine predicts for more.
      LARGEST_SPEEDUP = 0.9

      # `settings` are the threads and processes that differ, where both files say.
      attr_reader :target, :speedup, :settings, :shifts

      # `ranks` are from before the change, and `periods` from before and after it. `stated` is a target and a
      # speedup, if the user gave them. A fall that a negative `slowdown` of the machine explains is no change.
      def initialize(ranks, periods, settings, stated, slowdown)
        target, speedup = stated
        @smallest = 1 - ((1 - SMALLEST) * (1 + [slowdown.to_f, 0.0].min))
        @settings = settings
        @stated = !target.nil?
        before, after = periods
        targets = ranks.map(&:target) | [target].compact
        @shifts = targets.filter_map { |name| shift(name, before, after) }
        chosen = target ? shifts.find { |shift| shift.target == target } : likeliest(ranks)
        @speedup = chosen && (speedup || fall(chosen)&.clamp(0.0, LARGEST_SPEEDUP)&.round(2))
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

      # With other threads or processes, waits for locks and services change too.
      def likeliest(ranks)
        return if settings.any?

        large = ranks.select { |rank| rank.share.to_f >= SMALLEST_SHARE }.map(&:target) - [Target::GVL]
        fallen = shifts.select { |shift| large.include?(shift.target) && fall(shift).to_f >= @smallest }
        furthest = fallen.map { |shift| fall(shift).to_f }.max.to_f
        fallen.select { |shift| fall(shift).to_f >= furthest * NEARLY }.max_by { _1.before - _1.after.to_f }
      end
    end
  end
end
