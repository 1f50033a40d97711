# frozen_string_literal: true

module GvlCoz
  module Diff
    # Counts the units of one label that keep the GVL for long, and so make all others wait. A few such units say more
    # by their number than they do to the label's mean.
    class LongHolds
      # Half of Ruby's timeslice, and this many times what nine units in ten stayed under before.
      SHORTEST = 0.05
      UNUSUAL = 2

      # `factor` is how much slower the machine ran. A hold just under the limit before is not a new one just over it.
      def initialize(pair, factor)
        @before, @after = [pair.before, pair.after].map { |side| side.rows.map(&:longest_hold) }
        limit = [SHORTEST, UNUSUAL * @before.sort.fetch(@before.size * 9 / 10)].max
        @earlier = @before.count { |hold| hold > limit / UNUSUAL }
        @later = @after.count { |hold| hold > limit * [factor, 1.0].max }
        @shares = [@before.count { |hold| hold > limit }.fdiv(@before.size), @later.fdiv(@after.size)]
      end

      # Of the units, before and after.
      attr_reader :shares

      # That so many of the long holds would be in the later run, if they had become commoner only by `threshold`.
      def chance(threshold)
        weight = @after.size * (1 + threshold)
        odds = weight / (weight + @before.size)
        all = @earlier + @later
        (@later..all).sum(0.0) do |count|
          Math.exp(log_ways(all, count) + (count * Math.log(odds)) + ((all - count) * Math.log(1 - odds)))
        end
      end

      private

      def log_ways(all, count) = log_factorial(all) - log_factorial(count) - log_factorial(all - count)
      def log_factorial(number) = Math.lgamma(number + 1).first
    end
  end
end
