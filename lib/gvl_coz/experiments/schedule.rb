# frozen_string_literal: true

require_relative "../stacks/target"

module GvlCoz
  module Experiments
    # One experiment to run. `kind` is :target, :screen, :baseline, :placebo, :undelayed or :opening.
    class Plan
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
      def stretch = target == Target::GVL ? 16.0 : 1 / (1 - speedup)

      # Baselines go through the same motions as experiments, so that their cost cancels out.
      def pays?
        kind != :undelayed && kind != :opening
      end
    end

    # Which experiments make up each round. Every one is later compared with its own round's baselines.
    class Schedule
      PLACEBO_SPEEDUP = 0.4
      GENTLE_PLACEBO_SPEEDUP = 0.25
      FIRST_ROUNDS = 6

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

      # The checks on the method come often at first, since no gain is reported without them.
      def checks(number, experiments)
        plans = []
        plans << Plan.new(:placebo, nil, @placebo) if experiments.positive? && (number <= FIRST_ROUNDS || number.even?)
        plans << Plan.new(:undelayed) if (number % 4).zero?
        plans
      end
    end
  end
end
