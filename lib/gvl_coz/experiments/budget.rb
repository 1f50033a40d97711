# frozen_string_literal: true

require_relative "shortlist"

module GvlCoz
  module Experiments
    # Fits the experiments to the time that is left, where units are so slow or few that they would not fit.
    class Budget
      WANTED_ROUNDS = 10
      FEWEST_ROUNDS = 4.5
      FEWEST_TARGETS = 3

      # In virtual seconds, with its settling. Experiments that are this quick are never cut.
      QUICK = 0.6

      # An experiment that sees fewer units than this says nothing, even by the time that they held the GVL.
      FEWEST_VISITS = 4

      # Real seconds for each virtual one, with a target and in the checks on the method.
      STRETCH = 1.3
      CHECKS = 1.6

      # `asked` is how many arms must be run, or nil if they can be chosen.
      def initialize(seconds, pace, asked)
        @seconds = seconds
        @asked = asked
        @usual = pace.usual_experiment
        @shortest = pace.time_for(FEWEST_VISITS) * 1.5
      end

      def tight? = @seconds.finite? && @usual > QUICK

      # The most virtual seconds that one experiment may take.
      def experiment
        return Float::INFINITY unless tight?

        [@seconds / WANTED_ROUNDS / slots(@asked || FEWEST_TARGETS), @shortest, QUICK].max.to_f
      end

      # How many targets can be measured, or nil for any number.
      def targets
        return if @asked || !tight?

        counts = FEWEST_TARGETS..Shortlist::MOST_FINALISTS
        fitting = counts.select { |count| round(count) * WANTED_ROUNDS <= @seconds }
        fitting.last || (experiment > @shortest ? FEWEST_TARGETS : 2)
      end

      # The seconds that it would take to get any verdict, if there are not so many.
      def shortfall
        each = round(@asked || targets || FEWEST_TARGETS)
        each * WANTED_ROUNDS if tight? && each * FEWEST_ROUNDS > @seconds
      end

      private

      def round(arms) = slots(arms) * [experiment, @usual].min.to_f
      def slots(arms) = (arms * STRETCH) + Math.sqrt(arms).ceil + CHECKS
    end
  end
end
