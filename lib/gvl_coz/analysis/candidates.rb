# frozen_string_literal: true

require_relative "target_tree"
require_relative "../stacks/target"

module GvlCoz
  module Analysis
    # Chooses from one period's samples the targets that are different things to fix.
    class Candidates
      # Screening so many takes a few seconds.
      MOST = 48

      # Of the period's length, on one thread. Halving less could not be told from noise.
      SMALLEST = 0.01

      # A caller with this much of its time in one callee is the same thing to fix.
      SAME_THING = 0.8

      # A target with this much of its threads' time is their main loop, and "make it all faster" is no advice.
      WHOLE_THREAD = 0.9

      # A line with less of its time than this in itself or in libraries only passes the work on.
      OWN_WORK = 0.5

      # A method with this much of its time in another of the user's is not yet the place to edit.
      DELEGATES = 1 / 3.0

      # Takes pairs of a CallTree and its times, unpacked.
      def initialize(trees, seconds, except: [])
        @except = except
        @tree = TargetTree.new(trees)
        @totals = @tree.totals.select { |_target, total| total.running + total.outside >= seconds * SMALLEST }
        @weights = @totals.transform_values { |total| @tree.weigh(total.running, total.outside) }
      end

      # Heaviest first.
      def to_a
        eligible = @weights.reject { |target, _weight| @except.include?(target) || only_passes_on?(target) }
        repeated = eligible.keys.flat_map { |target| duplicates(target, eligible) }.uniq
        distinct = eligible.except(*repeated)
        chosen = distinct.reject { |target, _weight| whole_thread?(target) && calls_any?(target, distinct) }
        heaviest = chosen.min_by(MOST) { |target, weight| [-weight, target] }
        heaviest.map { |target, _weight| spell(target) }
      end

      def editable
        to_a.reject do |target|
          method?(target) && @tree.beneath(target, @weights.fetch(target) * DELEGATES).any? { |callee| method?(callee) }
        end
      end

      private

      def method?(target) = Target.new(target).kind == "method"

      def line?(target)
        @lines ||= {}
        @lines.fetch(target) { @lines[target] = Target.new(target).place? }
      end

      def only_passes_on?(target)
        total = @totals.fetch(target)
        line?(target) && @tree.weigh(total.running_alone, total.outside_alone) < @weights.fetch(target) * OWN_WORK
      end

      # Of two with nearly the same time the inner one stays, unless that is a line of a method that can.
      def duplicates(target, among)
        same = @tree.beneath(target, @weights.fetch(target) * SAME_THING).select { |callee| among.key?(callee) }
        return [] if same.empty?

        method_over_lines = !line?(target) && same.all? { |callee| line?(callee) }
        method_over_lines ? same : [target]
      end

      def calls_any?(target, among) = @tree.beneath(target, Float::MIN).any? { |callee| among.key?(callee) }

      def whole_thread?(target)
        threads = @totals.fetch(target).roots.keys.map { @tree.weigh(@tree.roots[_1].first, @tree.roots[_1].last) }
        @weights.fetch(target) >= threads.sum(0.0) * WHOLE_THREAD
      end

      def spell(target)
        total = @totals.fetch(target)
        mostly_waits = total.outside >= (total.running + total.outside) * SAME_THING
        line?(target) && mostly_waits ? Target.new(target).as_wait : target
      end
    end
  end
end
