# frozen_string_literal: true

require_relative "change_words"
require_relative "../support/figures"

module GvlCoz
  # How many threads to run at one point: a prediction for each count, and a recommendation.
  class Sizing
    # Of the most throughput to be had. The rest is given up for fewer threads, which cost latency and connections.
    ENOUGH = 0.9

    # A count that gives this much of it is as good as the best.
    AS_MUCH = 0.99

    # For arrivals: p95 as a multiple of the best.
    CLOSE_TO_BEST = 1.1

    # And capacity as a multiple of the traffic, which never stays as it was recorded.
    HEADROOM = 1.25

    # Ratios of p95 that are told as "doubles".
    ABOUT_DOUBLE = (1.9..2.1)

    # The best count itself is told as "within 1%", which reads better than 0%.
    LEAST_EXCESS = 0.01
    private_constant :ABOUT_DOUBLE, :LEAST_EXCESS

    attr_reader :predictions

    def initialize(predictions)
      @predictions = predictions.freeze
      freeze
    end

    # Nil if the replay cannot tell.
    def recommended = choice&.threads

    def advice
      chosen = choice or return "No thread count can be recommended. #{refusal}".strip
      trade_off = by_latency? ? latency_advice(chosen) : throughput_advice(chosen)
      [trade_off, Diagnosis::ChangeWords.cost(chosen), *limits(chosen)].compact.join(" ")
    end
    alias to_s advice

    def to_h = { point: predictions.first&.point, recommended:, advice: }

    private

    def answered = predictions.select { |prediction| prediction.throughput.change }
    def by_latency? = answered.any? { |prediction| prediction.traffic == :arrivals && p95(prediction) }
    def p95(prediction) = prediction[:p95].change&.+(1)
    def rate(prediction) = 1 + (prediction.capacity || prediction.throughput).change.to_f
    def most = answered.map { |prediction| rate(prediction) }.max.to_f
    def enough?(prediction) = rate(prediction) >= most * ENOUGH
    def saturation(prediction) = prediction.capacity&.baseline.to_f * rate(prediction)
    def best_p95 = answered.filter_map { |prediction| p95(prediction) }.min.to_f
    def count(prediction) = "#{prediction.threads} thread#{"s" unless prediction.threads == 1}"

    def refusal
      rival = rivals.first
      rival ? "At #{count(rival)}, the replay cannot tell. #{rival.reason}" : predictions.filter_map(&:reason).first
    end

    # The counts with no answer that may be clearly better than any that has one.
    def rivals
      predictions.select do |prediction|
        estimate = prediction.throughput
        !estimate.change && estimate.high&.>((most / ENOUGH) - 1)
      end
    end

    def choice
      return if rivals.any?
      return answered.find { |prediction| enough?(prediction) } unless by_latency?

      quick = answered.select { |prediction| p95(prediction)&.<=(best_p95 * CLOSE_TO_BEST) }
      roomy = quick.find do |prediction|
        enough?(prediction) || saturation(prediction) >= prediction.throughput.baseline.to_f * HEADROOM
      end
      roomy || quick.last
    end

    def throughput_advice(chosen)
      fullest = answered.find { |prediction| rate(prediction) >= most * AS_MUCH } || chosen
      what = chosen.capacity ? "capacity" : "throughput"
      more = fullest == chosen ? "more add nothing" : trade(chosen, fullest)
      "#{count(chosen)}: #{Figures.percent(rate(chosen) / most)} of the most #{what} you can get; #{more}."
    end

    def trade(chosen, fullest)
      gain = "#{fullest.threads} adds #{Figures.percent((rate(fullest) / rate(chosen)) - 1)}"
      from, to = [chosen, fullest].map { |prediction| p95(prediction) }
      return gain unless from && to

      ratio = to / from
      return "#{gain} and doubles p95" if ABOUT_DOUBLE.cover?(ratio)

      direction = to < from ? "lowers" : "raises"
      "#{gain} and #{direction} p95 by #{Figures.percent((ratio - 1).abs)}"
    end

    def latency_advice(chosen)
      full = Figures.number(saturation(chosen))
      excess = [(p95(chosen).to_f / best_p95) - 1, LEAST_EXCESS].max
      "#{count(chosen)}: p95 within #{Figures.percent(excess)} of the " \
        "best you can get at this traffic. It would saturate at #{full} a second, " \
        "#{Figures.percent(rate(chosen) / most)} of the most that any count gives."
    end

    # What else than the GVL keeps more threads from helping, or the replay from knowing.
    def limits(chosen)
      more = answered.select { |prediction| prediction.threads.to_i > chosen.threads.to_i }
      outgrown = more.first(1).flat_map { |prediction| Diagnosis::ChangeWords.pools(prediction) }
      pools = outgrown - Diagnosis::ChangeWords.pools(chosen)
      [*pools, more.filter_map(&:cap_by_clients).first, unanswered(chosen)]
    end

    def unanswered(chosen)
      fewer, more = (predictions - answered).partition { |prediction| prediction.threads.to_i < chosen.threads.to_i }
      first = more.first
      return "From #{count(first)} on, the replay cannot tell, so more may be better still. #{first.reason}" if first

      fewer.last&.then { |last| "Up to #{count(last)}, the replay cannot tell. #{last.reason}" }
    end
  end
end
