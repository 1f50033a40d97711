# frozen_string_literal: true

require_relative "change_words"
require_relative "../support/figures"

module GvlCoz
  # How many threads to run at one point: a prediction for each count, and a recommendation.
  class Sizing
    # Of the most throughput to be had.
    ENOUGH = 0.9
    AS_MUCH = 0.99

    # For arrivals: p95 as a multiple of the best.
    CLOSE_TO_BEST = 1.1

    # And capacity as a multiple of the traffic, which never stays as it was recorded.
    HEADROOM = 1.25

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
      [trade_off, Reports::ChangeWords.cost(chosen), *limits(chosen)].compact.join(" ")
    end
    alias to_s advice

    def to_h = { point: predictions.first&.point, recommended:, advice: }

    private

    def answered = predictions.select { |each| each.throughput.change }
    def by_latency? = answered.any? { |each| each.traffic == :arrivals && p95(each) }
    def p95(prediction) = prediction[:p95].change&.+(1)
    def rate(prediction) = 1 + (prediction.capacity || prediction.throughput).change.to_f
    def most = answered.map { |each| rate(each) }.max.to_f
    def enough?(prediction) = rate(prediction) >= most * ENOUGH
    def saturation(prediction) = prediction.capacity&.baseline.to_f * rate(prediction)
    def best_p95 = answered.filter_map { |each| p95(each) }.min.to_f
    def count(prediction) = "#{prediction.threads} thread#{"s" unless prediction.threads == 1}"

    def refusal
      rival = rivals.first
      rival ? "At #{count(rival)}, the replay cannot tell. #{rival.reason}" : predictions.filter_map(&:reason).first
    end

    # The counts with no answer that may be clearly better than any that has one.
    def rivals = predictions.select { |each| !each.throughput.change && each.throughput.high&.>((most / ENOUGH) - 1) }

    def choice
      return if rivals.any?
      return answered.find { |each| enough?(each) } unless by_latency?

      quick = answered.select { |each| p95(each)&.<=(best_p95 * CLOSE_TO_BEST) }
      quick.find { |each| enough?(each) || saturation(each) >= each.throughput.baseline.to_f * HEADROOM } || quick.last
    end

    def throughput_advice(chosen)
      fullest = answered.find { |each| rate(each) >= most * AS_MUCH } || chosen
      what = chosen.capacity ? "capacity" : "throughput"
      more = fullest == chosen ? "more add nothing" : trade(chosen, fullest)
      "#{count(chosen)}: #{Figures.percent(rate(chosen) / most)} of the most #{what} you can get; #{more}."
    end

    def trade(chosen, fullest)
      gain = "#{fullest.threads} adds #{Figures.percent((rate(fullest) / rate(chosen)) - 1)}"
      from, to = [chosen, fullest].map { |each| p95(each) }
      return gain unless from && to
      return "#{gain} and doubles p95" if (to / from).between?(1.9, 2.1)

      "#{gain} and #{to < from ? "lowers" : "raises"} p95 by #{Figures.percent(((to / from) - 1).abs)}"
    end

    def latency_advice(chosen)
      full = Figures.number(saturation(chosen))
      excess = [(p95(chosen).to_f / best_p95) - 1, 0.01].max
      "#{count(chosen)}: p95 within #{Figures.percent(excess)} of the " \
        "best you can get at this traffic. It would saturate at #{full} a second, " \
        "#{Figures.percent(rate(chosen) / most)} of the most that any count gives."
    end

    # What else than the GVL keeps more threads from helping, or the replay from knowing.
    def limits(chosen)
      more = answered.select { |each| each.threads.to_i > chosen.threads.to_i }
      pools = more.first(1).flat_map { |each| Reports::ChangeWords.pools(each) } - Reports::ChangeWords.pools(chosen)
      [*pools, more.filter_map(&:cap_by_clients).first, unanswered(chosen)]
    end

    def unanswered(chosen)
      fewer, more = (predictions - answered).partition { |each| each.threads.to_i < chosen.threads.to_i }
      first = more.first
      return "From #{count(first)} on, the replay cannot tell, so more may be better still. #{first.reason}" if first

      fewer.last&.then { |last| "Up to #{count(last)}, the replay cannot tell. #{last.reason}" }
    end
  end
end
