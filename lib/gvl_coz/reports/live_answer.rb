# frozen_string_literal: true

require_relative "../diagnosis/change_words"
require_relative "shared_answers"
require_relative "statement"
require_relative "../stacks/target"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # The sentences that a profile's report opens with, about one point.
    class LiveAnswer
      def initialize(profile, point, ranks, metric, answered_elsewhere: false)
        @answered_elsewhere = answered_elsewhere
        @profile = profile
        @point = point
        @metric = metric
        @rows = ranks.map { |rank| [rank, profile.predict(rank.target, speedup: profile.ranking_speedup, point:)] }
      end

      def statements
        fix = say(lead, basis) unless @profile.targets == [Target::GVL] && without_gvl
        [*(all?(:arrival_limited) ? [fix, replayed] : [replayed, fix]), SharedAnswers.decoy(@rows, @metric),
         SharedAnswers.gvl_use(@profile.measurements, @point, @profile.points), without_gvl, standing].compact
      end

      # Whether the experiments say which target would help, or that none would.
      def conclusive? = !best.nil? || all?(:no_effect, :hurts)

      private

      def say(text, basis = nil) = Statement.new(@point, :fix, :live, text, basis)
      def best = with_verdict(:helps).map(&:last).find { |prediction| prediction.target != Target::GVL }

      def basis
        found = best or return
        "From #{@profile.rounds(found.target, @point)} rounds of experiments. #{SharedAnswers::INTERVAL}"
      end

      def lead
        best&.then { |prediction| return gain(prediction) }
        if all?(:arrival_limited)
          return "Work at #{@point} arrives at its own pace: no speedup can raise its throughput."
        end
        return "No target would change #{subject} by more than 3%, even #{faster}." if all?(:no_effect)
        return "No target would improve #{subject}, even #{faster}." if all?(:no_effect, :hurts)
        return "#{@point} has no latency to rank by: mark its units with GvlCoz.latency." if lacks_latency?

        opening = @answered_elsewhere || replayed ? "The experiments have" : "There is"
        "#{opening} no answer yet#{" at #{@point}" if @profile.points.size > 1}; the warnings below say why."
      end

      def gain(prediction)
        estimate = prediction[@metric]
        least, most = [estimate.low, estimate.high].map { |bound| (bound.to_f.abs * 100).round }.minmax
        direction = @metric == :throughput ? "rise" : "fall"
        "If #{prediction.target} ran #{faster}, #{subject} would #{direction} by " \
          "#{Figures.percent(estimate.gain)} (#{least} to #{most})."
      end

      # Where live experiments can say nothing, replay still can.
      def replayed
        return if conclusive?

        at_point = @profile.replayed_predictions.select { |prediction| prediction.point == @point }
        helpful = at_point.select { |prediction| prediction.verdict == :helps }
        found = helpful.max_by { |prediction| prediction[prediction.ranked_by].gain.to_f } or return
        Statement.new(@point, :fix, :replay, "By replay: #{Diagnosis::ChangeWords.outcome(found, found.ranked_by)}",
                      "From a replay of the first seconds. #{SharedAnswers::INTERVAL}")
      end

      def standing
        return if @rows.size < 2 || all?(:arrival_limited)

        found = " among #{@profile.screened} candidates" if @profile.screened.positive?
        return say("The ranking has settled#{found}.") if @profile.settled?(by: @metric, point: @point)

        needed = @profile.seconds_to_settle(by: @metric, point: @point)
        advice = ": that needs a run of about #{needed.ceil(-1)} s" if needed
        say("The ranking has not settled#{found}#{advice}.")
      end

      def without_gvl
        return unless @point && @profile.targets.include?(Target::GVL)

        SharedAnswers.without_gvl(@profile.predict(Target::GVL, speedup: @profile.ranking_speedup, point: @point))
      end

      def with_verdict(*verdicts)
        @rows.select { |_rank, prediction| verdicts.include?(prediction.verdict(by: @metric)) }
      end

      def all?(*verdicts) = @rows.any? && with_verdict(*verdicts).size == @rows.size
      def lacks_latency? = @metric != :throughput && @rows.any? { |_rank, prediction| prediction.latency.nil? }
      def subject = "#{Figures::METRICS.fetch(@metric)}#{" for #{@profile.label}" if @profile.label} at #{@point}"

      def faster = Figures.faster(@profile.ranking_speedup)
    end
  end
end
