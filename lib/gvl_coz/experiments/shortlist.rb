# frozen_string_literal: true

module GvlCoz
  module Experiments
    # Narrows many candidates to a few by halving: each gets one brief experiment, the better half
    # another, and so on. Those experiments only choose. Intervals come from fresh ones, so a lucky
    # start cannot flatter a prediction.
    class Shortlist
      # Each finalist lengthens every round. Screening keeps the first number, and latecomers may join up to the second.
      FINALISTS = 5
      MOST_FINALISTS = 12

      # Once screening has dropped any, only so few new candidates are let in without it.
      UNSCREENED_LATECOMERS = 2

      attr_reader :finalists

      def initialize
        @finalists = []
        @pool = []
        @dropped = []
        @scores = {}
      end

      def screening? = @pool.any?
      def screened = @scores.size

      # The heaviest is always kept: if it gains nothing, that is worth knowing too.
      def offer(candidates)
        fresh = candidates - @scores.keys
        fresh.each { |target| @scores[target] = [] }
        promote(fresh & candidates.first(1))
        @pool |= fresh - @finalists
        room = @dropped.empty? ? FINALISTS : UNSCREENED_LATECOMERS
        promote(@pool) if @pool.size <= room
      end

      # While the finalists are measured, the others take turns at another chance, near misses first.
      def to_screen = screening? ? @pool : @dropped.first(1)

      # Takes each screened target's throughput relative to the rest of its round.
      def score(results)
        results.each { |target, result| @scores.fetch(target) << result }
        screening? ? halve : reconsider(results.keys)
      end

      # Takes gains from elsewhere, sure enough to choose the finalists at once.
      def narrow(gains)
        gains.slice(*@scores.keys).each { |target, gain| @scores.fetch(target) << gain }
        halve while screening?
      end

      private

      def mean(target)
        scores = @scores.fetch(target)
        scores.empty? ? 0.0 : scores.sum(0.0) / scores.size
      end

      def halve
        ordered = @pool.sort_by { |target| -mean(target) }
        @pool = ordered.first([(ordered.size + 1) / 2, FINALISTS].max)
        @dropped = (ordered - @pool) + @dropped
        promote(@pool) if @pool.size <= FINALISTS
      end

      def reconsider(targets)
        @dropped = (@dropped - targets) + targets
        runner_up = @finalists.map { |target| mean(target) }.max(2).last.to_f
        promote(targets.select { |target| @scores.fetch(target).size > 1 && mean(target) > runner_up })
      end

      def promote(targets)
        @finalists = (@finalists | targets).first(MOST_FINALISTS)
        @pool -= targets
        @dropped -= targets
      end
    end
  end
end
