# frozen_string_literal: true

require_relative "gains"
require_relative "sizing"
require_relative "../replay/change"
require_relative "../support/figures"

module GvlCoz
  module Diagnosis
    # Asks the what-ifs of a diagnosis. With no engine, each has no answer.
    class Trial
      attr_reader :gains

      def initialize(engine, by: nil, seed: 0)
        @engine = engine
        @gains = Gains.new(by)
        @seed = seed
      end

      # Nil if it names something that only a process with too few units to replay had.
      def predict(change, label = nil)
        @engine&.predict(Replay::Change.new(**change), label:, seed: @seed)
      rescue ArgumentError
        nil
      end

      # The count to recommend, or nil.
      def threads = @engine&.then { |engine| Sizing.new(engine.thread_counts(seed: @seed)).recommended }

      # What a change does to the units with that label, if they are at this point and lose by it.
      def slowed(change, label)
        mean = label && predict(change, label)&.[](:mean)
        "Mean latency for #{label} would change by #{Figures.change(mean)}." if mean&.change
      end
    end
  end
end
