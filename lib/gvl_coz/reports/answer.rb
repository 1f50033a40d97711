# frozen_string_literal: true

require_relative "change_words"
require_relative "figures"

module GvlCoz
  module Reports
    # The sentences that a report opens with, about the busiest point.
    class Answer
      DECOY_SHARE = 0.2

      def self.without_gvl(estimate, of_capacity = nil)
        return unless estimate.change

        "If no thread waited for the GVL, #{of_capacity ? "capacity" : "throughput"} would change by " \
          "#{Figures.change(estimate)}: an upper bound, which needs a core for every running thread."
      end

      def initialize(profile, by)
        @profile = profile
        @point = profile.points.first
        @metric = profile.ranked_by(by)
        @rows = profile.ranking(by:).select { |rank| rank.point == @point }.map do |rank|
          [rank, profile.predict(rank.target, speedup: profile.ranking_speedup, point: @point)]
        end
      end

      def sentences
        [(lead unless @profile.targets == [Target::GVL] && without_gvl), replayed, decoy, without_gvl, standing].compact
      end

      private

      def lead
        _, best = with_verdict(:helps).find { |rank, _prediction| rank.target != Target::GVL }
        return gain(best) if best
        if all?(:arrival_limited)
          return "Work at #{@point} arrives at its own pace: no speedup can raise its throughput."
        end
        return "No target would change #{subject} by more than 3%, even #{faster}." if all?(:no_effect)
        return "No target would improve #{subject}, even #{faster}." if all?(:no_effect, :hurts)
        return "#{@point} has no latency to rank by: mark its units with GvlCoz.latency." if lacks_latency?

        "There is no answer yet; the warnings below say why."
      end

      def gain(prediction)
        estimate = prediction[@metric]
        least, most = [estimate.low, estimate.high].map { |bound| (bound.to_f.abs * 100).round }.minmax
        "If #{prediction.target} ran #{faster}, #{subject} would #{@metric == :throughput ? "rise" : "fall"} by " \
          "#{Figures.percent(estimate.gain)} (#{least} to #{most})."
      end

      # Where live experiments can say nothing, replay still can.
      def replayed
        return unless all?(:arrival_limited)

        best = @profile.replayed_predictions.select { |each| each.point == @point && each.verdict == :helps }
                       .max_by { |each| each[each.ranked_by].gain.to_f }
        "By replay: #{ChangeWords.outcome(best, best.ranked_by)}" if best
      end

      def decoy
        rank, = with_verdict(:no_effect).max_by { |each, _prediction| each.share.to_f }
        return unless rank && rank.share.to_f >= DECOY_SHARE && with_verdict(:helps).any?

        "#{rank.target} takes #{Figures.percent(rank.share)} of the time, but making it faster would gain nothing."
      end

      def standing
        return if @rows.size < 2 || all?(:arrival_limited)

        found = " among #{@profile.screened} candidates" if @profile.screened.positive?
        return "The ranking has settled#{found}." if @profile.settled?(by: @metric)

        needed = @profile.seconds_to_settle(by: @metric)
        "The ranking has not settled#{found}#{": that needs a run of about #{needed.ceil(-1)} s" if needed}."
      end

      def without_gvl
        return unless @point && @profile.targets.include?(Target::GVL)

        Answer.without_gvl(@profile.predict(Target::GVL, speedup: @profile.ranking_speedup, point: @point).throughput)
      end

      def with_verdict(*verdicts)
        @rows.select { |_rank, prediction| verdicts.include?(prediction.verdict(by: @metric)) }
      end

      def all?(*verdicts) = @rows.any? && with_verdict(*verdicts).size == @rows.size
      def lacks_latency? = @metric != :throughput && @rows.any? { |_rank, prediction| prediction.latency.nil? }
      def subject = "#{Figures::METRICS.fetch(@metric)} at #{@point}"

      def faster = Figures.faster(@profile.ranking_speedup)
    end
  end
end
