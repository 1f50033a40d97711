# frozen_string_literal: true

require "gvl_coz"
require "gvl_coz/analysis/interval"
require_relative "support"

# Predictions beside the truth, for the benchmarks that really make a change.
module Bench
  INTERVAL = GvlCoz.const_get(:Analysis)::Interval

  # The change that these ratios stand for, and its 95% interval.
  def self.change(ratios)
    logs = ratios.map { |ratio| Math.log(ratio) }
    centre = mean(logs)
    interval = INTERVAL.new(centre, INTERVAL.reach(logs.map { |log| (log - centre) / logs.size }))
    [interval.change, interval.low, interval.high]
  end

  # A prediction beside what really happened. Each is a change, and the two ends of its interval.
  Cell = Struct.new(:workload, :change, :truth, :predicted, :reason, keyword_init: true) do
    def self.for(workload, change, truth, estimate, reason = nil)
      new(workload:, change:, truth:, predicted: [estimate.change, estimate.low, estimate.high], reason:)
    end

    def answered? = !predicted.first.nil?
    def error = (predicted.first - truth.first if answered?)
    def within_limit? = error.abs <= [0.08, 0.15 * truth.first.abs].max
    def holds? = truth.first.between?(predicted[1], predicted[2])
    def reach(range) = (range[2] - range[1]) / 2
    def compatible? = error.abs <= Math.hypot(reach(truth), reach(predicted))
    def row = [workload, change, Cells.spread(truth), Cells.spread(predicted), Cells.points(error)]
  end

  # Prints cells, and judges them together.
  module Cells
    module_function

    def points(fraction) = fraction ? format("%+.1f", fraction * 100) : "-"

    def spread((change, low, high))
      "#{change ? points(change) : "inconclusive"}#{" (#{points(low)} to #{points(high)})" if low}"
    end

    def print(cells)
      Bench.table(["workload", "change", "real, %", "predicted, %", "error"], cells.map(&:row))
      cells.reject(&:answered?).each { |cell| puts "#{cell.workload}, #{cell.change}: #{cell.reason}", "" }
    end

    def goals(cells)
      answered = cells.select(&:answered?)
      error = Bench.mean(answered.map { |cell| cell.error.abs * 100 })
      [{ goal: "mean error at most 3 points", measured: error.round(1), met: error <= 3 },
       share("errors within 8 points, or 15% of the change", answered, 1, &:within_limit?),
       share("nine intervals in ten hold the truth", answered, 0.9, &:holds?),
       share("the same, allowing for the truth's own interval", answered, 0.9, &:compatible?),
       share("four cells in five are answered", cells, 0.8, &:answered?),
       share("truths are known within 3 points", cells, 1) { |cell| Turns.settled?(cell.truth) }]
    end

    def share(goal, all, least, &)
      { goal:, measured: "#{all.count(&)} of #{all.size}", met: all.any? && all.count(&) >= least * all.size }
    end
  end

  # Measures settings in short turns, so that the machine's wandering speed affects them all alike.
  class Turns
    FEWEST_ROUNDS = 8
    PRECISION = 0.03

    def self.settled?((_change, low, high)) = high - low <= 2 * PRECISION

    # For each round, a hash from the name of a setting to its figure.
    attr_reader :rounds

    def initialize(rounds = [])
      @rounds = rounds
    end

    # Yields names until the change within each pair is known, or for `most` rounds.
    def take(pairs, most:, between: nil)
      most.times do |round|
        open = pairs.reject { |pair| round >= FEWEST_ROUNDS && Turns.settled?(change(*pair)) }
        between&.call(round)
        break if open.empty?

        rounds << open.flatten.uniq.shuffle.to_h { |name| [name, yield(name)] }
      end
      self
    end

    def change(from, to)
      Bench.change(rounds.filter_map { |round| round[to] / round[from] if round[to] && round[from] })
    end
  end
end
