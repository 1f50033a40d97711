# frozen_string_literal: true

module GvlCoz
  module Experiments
    # Fits the experiments to the time that is left, where units are so slow or few that they would not fit.
    class Budget
      WANTED_ROUNDS = 10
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

        each = [experiment, @usual].min.to_f
        (FEWEST_TARGETS..Shortlist::MOST_FINALISTS).take_while { |count| slots(count) * each * WANTED_ROUNDS <= @seconds }
                                                   .last || (experiment > @shortest ? FEWEST_TARGETS : 2)
      end

      # The seconds that it would take to get any verdict, if there are not so many.
      def shortfall
        round = slots(@asked || targets || FEWEST_TARGETS) * [experiment, @usual].min.to_f
        round * WANTED_ROUNDS if tight? && round * Analysis::Comparison::ENOUGH_ROUNDS * 1.5 > @seconds
      end

      private

      def slots(arms) = (arms * STRETCH) + Math.sqrt(arms).ceil + CHECKS
    end
  end
end
