# frozen_string_literal: true

require_relative "../analysis/dataset"
require_relative "../analysis/predictor"
require_relative "../analysis/run"
require_relative "../analysis/standing"

module GvlCoz
  module Experiments
    # Analyses the experiments so far, as a report would, to tell when the ranking has settled.
    class Referee
      LEADERS = 3
      FEWEST_ROUNDS = 6

      # Each look is a chance to stop on a fluke, so they come ever more rarely.
      GROWTH = 1.3

      # Best first, and empty until the ranking has settled.
      attr_reader :leaders

      def initialize(speedup)
        @speedup = speedup
        @records = []
        @rounds = 0
        @due = FEWEST_ROUNDS
        @leaders = []
        @settled = false
      end

      def settled? = @settled

      def add(record)
        @records << record.merge("type" => "experiment") unless settled?
      end

      def end_round(targets)
        return if settled? || (@rounds += 1) < @due

        @due = (@rounds * GROWTH).ceil
        estimates = estimate(targets - [Target::GVL])
        @settled = Analysis::Standing.new(estimates.values).settled?
        return unless settled?

        @leaders = estimates.select { |_target, each| each.verdict == :helps }
                            .max_by(LEADERS) { |_target, each| each.gain.to_f }.map(&:first)
        @records.clear
      end

      private

      def estimate(targets)
        run = Analysis::Run.new({ "wall" => 0.0, "speedups" => [@speedup] })
        @records.each { |record| run.add(record) }
        dataset = Analysis::Dataset.new([run], [])
        predictor = Analysis::Predictor.new(dataset)
        targets.to_h { |target| [target, predictor.predict(target, @speedup, dataset.points.first).throughput] }
      end
    end
  end
end
