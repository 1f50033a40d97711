# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Experiments
    # One experiment to run. `kind` is :target, :screen, :baseline, :placebo, :undelayed or :opening.
    class Plan
      # Without a GVL, real time outruns virtual time by about the number of threads that want to run. This bounds it.
      STRETCH_WITHOUT_GVL = 16.0

      attr_reader :kind, :target, :speedup

      def initialize(kind, target = nil, speedup = 0.0)
        @kind = kind
        @target = target
        @speedup = speedup
      end

      def delays?
        speedup.positive?
      end

      # The most that real time can exceed virtual time by. Without a GVL, that depends on the threads.
      def stretch = target == Target::GVL ? STRETCH_WITHOUT_GVL : 1 / (1 - speedup)

      # Baselines go through the same motions as experiments, so that their cost cancels out.
      def pays?
        kind != :undelayed && kind != :opening
      end
    end

    # Which experiments make up each round. Every one is later compared with its own round's baselines.
    class Schedule
      # A larger one shows arrivals more clearly, but delays each unit more. The gentle one is for long units.
      PLACEBO_SPEEDUP = 0.4
      GENTLE_PLACEBO_SPEEDUP = 0.25

      # No gain is reported without placebos, so at first every round has one.
      FIRST_ROUNDS = 6

      # In rounds. These experiments only show what the others cost, so they are given little time.
      UNDELAYED_EVERY = 4

      def initialize(speedups, random = Random.new)
        @speedups = speedups
        @random = random
        @placebo = PLACEBO_SPEEDUP
      end

      # A placebo that holds a unit back by more than `max_delay` is discarded, and without placebos nothing is said.
      def allow_for(longest_unit, max_delay)
        @placebo = GENTLE_PLACEBO_SPEEDUP if max_delay && longest_unit > max_delay * (1 - PLACEBO_SPEEDUP)
      end

      def round(number, targets, extras)
        plans = Target.arms(targets, @speedups).map { |target, speedup| Plan.new(:target, target, speedup) } + extras
        baselines = Array.new([Math.sqrt(plans.size).ceil, 1].max) { Plan.new(:baseline) }
        (plans + baselines + checks(number, plans.size)).shuffle(random: @random)
      end

      private

      def checks(number, experiments)
        placebo_due = number <= FIRST_ROUNDS || number.even?
        plans = []
        plans << Plan.new(:placebo, nil, @placebo) if experiments.positive? && placebo_due
        plans << Plan.new(:undelayed) if (number % UNDELAYED_EVERY).zero?
        plans
      end
    end
  end
end
