# frozen_string_literal: true

require "test_helper"
require "gvl_coz/cli"

class OutcomeTest < GvlCozTest
  def outcome(*both)
    estimates = both.map { |change, low, high| GvlCoz::Estimate.new(:throughput, change:, low:, high:) }
    GvlCoz.const_get(:Diff)::Outcome.of(*estimates)
  end

  def test_as_predicted_needs_both_to_be_close_and_sure
    predicted = [0.3, 0.26, 0.34]
    reals = [[0.27, 0.21, 0.33], [0.05, -0.2, 0.28], [0.3, -0.1, 0.9], [0.1, 0.05, 0.15], [0.6, 0.5, 0.7], []]

    assert_equal([:as_predicted, :inconclusive, :inconclusive, :worse, :better, nil],
                 reals.map { outcome(_1, predicted) })
    assert_equal :inconclusive, outcome([0.3, 0.28, 0.32], [0.3, -0.1, 0.9])
  end
end
