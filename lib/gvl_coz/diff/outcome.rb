# frozen_string_literal: true

module GvlCoz
  module Diff
    # Sets a real change beside the one that was predicted.
    module Outcome
      # The two agree if they surely differ by less than this part of the predicted change, or by less than the least.
      TOLERANCE = 0.5
      LEAST_TOLERANCE = 0.05

      class << self
        # :as_predicted, :better or :worse; :inconclusive if they are too noisy to say; nil if either is unknown.
        def of(real, predicted)
          return unless real.change && predicted.change

          overlap = real.low.to_f <= predicted.high.to_f && predicted.low.to_f <= real.high.to_f
          return agree?(real, predicted) ? :as_predicted : :inconclusive if overlap

          real.gain.to_f > predicted.gain.to_f ? :better : :worse
        end

        private

        def agree?(real, predicted)
          gap = logarithm(real.change) - logarithm(predicted.change)
          above = gap + Math.hypot(reach(real, real.high), reach(predicted, predicted.low))
          below = gap - Math.hypot(reach(real, real.low), reach(predicted, predicted.high))
          [above, -below].max.to_f <= [TOLERANCE * logarithm(predicted.change).abs, LEAST_TOLERANCE].max.to_f
        end

        def reach(estimate, bound) = logarithm(bound) - logarithm(estimate.change)
        def logarithm(change) = Math.log([1 + change.to_f, 1e-9].max.to_f)
      end
    end
  end
end
