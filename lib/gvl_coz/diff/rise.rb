# frozen_string_literal: true

require_relative "../analysis/interval"

module GvlCoz
  module Diff
    # By how much a figure rose, as a logarithm, with the independent errors in that.
    class Rise
      # Each error is a variance and its degrees of freedom, which are these for one that is assumed.
      ASSUMED = 1000

      class << self
        # Of two Costs::Mean. Nothing has no logarithm, so a mean counts as at least `floor`.
        def between(before, after, floor = 1e-9)
          earlier, later = [before, after].map { |mean| [mean.value, floor].max } #: [Float, Float]
          new(Math.log(later / earlier), [before, after].map { |mean| [mean.variance, mean.degrees] })
        end

        # Student's t that is passed by this chance, from the normal quantile by Wallace's approximation.
        def student(chance, degrees)
          normal = (0.0..40.0).bsearch { |value| Math.erfc(value / Math.sqrt(2)) / 2 <= chance }.to_f
          Math.sqrt(degrees * (Math.exp((normal**2) * (degrees - 1.5) / ((degrees - 1)**2)) - 1))
        end
      end

      attr_reader :logarithm

      def initialize(logarithm, errors)
        @logarithm = logarithm
        @errors = errors
      end

      def less(other) = Rise.new(logarithm - other, @errors)
      def widen(deviation, degrees = ASSUMED) = Rise.new(logarithm, [*@errors, [deviation**2, degrees]])
      def variance = @errors.sum(0.0) { |own, _degrees| own }

      # The truth is below it by this chance, and above it by the same.
      def interval(chance) = Analysis::Interval.new(logarithm, deviations(chance) * Math.sqrt(variance))

      # With Welch's degrees of freedom.
      def deviations(chance)
        parts = @errors.sum(0.0) { |own, degrees| (own**2) / degrees }
        Rise.student(chance, parts.positive? ? Float((variance**2) / parts).clamp(3.0, ASSUMED.to_f) : ASSUMED.to_f)
      end
    end
  end
end
