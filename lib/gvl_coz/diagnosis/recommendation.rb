# frozen_string_literal: true

module GvlCoz
  module Diagnosis
    Recommendation = Struct.new(:kind, :point, :title, :text, :cost, :prediction)

    # A cure or a fix, in the one ranking that has both. `cost` is what it takes from others, or nil.
    class Recommendation
      def to_h = { kind:, point:, title:, text:, cost:, prediction: prediction&.to_h }
    end
  end
end
