# frozen_string_literal: true

module GvlCoz
  module Diff
    # The middle and the spread of some figures, which a few that are far off do not move.
    module Median
      # Makes the median deviation of normal figures their standard deviation.
      NORMAL_SCALE = 1.4826

      def self.of(values) = values.sort.then { (_1.fetch(_1.size / 2) + _1.fetch((_1.size - 1) / 2)) / 2.0 }
      def self.spread(values) = of(values).then { |middle| NORMAL_SCALE * of(values.map { (_1 - middle).abs }) }
    end
  end
end
