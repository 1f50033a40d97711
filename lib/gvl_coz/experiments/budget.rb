# frozen_string_literal: true

require_relative "shortlist"

module GvlCoz
  module Experiments
    # Fits the experiments to the time that is left, where units are so slow or few that they would not fit.
    class Budget
      # From this many on, a target's interval rests on its own rounds alone.
      WANTED_ROUNDS = 10

      # A prediction needs three rounds. This is half as many again, since a round's length is an estimate.
      FEWEST_ROUNDS = 4.5

      # Experiments are shortened to fit this many. If they are at their shortest, two still make a ranking.
      FEWEST_TARGETS = 3
      TARGETS_AT_A_PINCH = 2

      # In virtual seconds, with its settling. Experiments that are this quick are never cut.
      QUICK = 0.6

      # An experiment that sees fewer units than this says nothing, even by the time that they held the GVL.
      FEWEST_VISITS = 4

      # Real seconds for each virtual one, with a target and in the checks on the method.
      STRETCH = 1.3
      CHECKS = 1.6

      # An experiment's whole length, as a multiple of the part that it counts.
      WITH_SETTLING = 1.5

      # `asked` is how many arms must be run, or nil if they can be chosen.
      def initialize(seconds, pace, asked)
        @seconds = seconds
        @asked = asked
        @usual = pace.usual_experiment
        @shortest = pace.time_for(FEWEST_VISITS) * WITH_SETTLING
      end

      def tight? = @seconds.finite? && @usual > QUICK

      # The most virtual seconds that one experiment may take.
      def experiment
        return Float::INFINITY unless tight?

        affordable = @seconds / WANTED_ROUNDS / slots(@asked || FEWEST_TARGETS)
        [affordable, @shortest, QUICK].max.to_f
      end

      # How many targets can be measured, or nil for any number.
      def targets
        return if @asked || !tight?

        counts = FEWEST_TARGETS..Shortlist::MOST_FINALISTS
        fitting = counts.select { |count| round(count) * WANTED_ROUNDS <= @seconds }
        fitting.last || (experiment > @shortest ? FEWEST_TARGETS : TARGETS_AT_A_PINCH)
      end

      # The seconds that it would take to get any verdict, if there are not so many.
      def shortfall
        one_round = round(@asked || targets || FEWEST_TARGETS)
        one_round * WANTED_ROUNDS if tight? && one_round * FEWEST_ROUNDS > @seconds
      end

      private

      def round(arms) = slots(arms) * [experiment, @usual].min.to_f
      def slots(arms) = (arms * STRETCH) + Math.sqrt(arms).ceil + CHECKS
    end
  end
end
