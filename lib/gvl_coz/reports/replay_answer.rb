# frozen_string_literal: true

require_relative "../diagnosis/change_words"
require_relative "shared_answers"
require_relative "statement"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # The sentences that a replay's report opens with, about one point.
    class ReplayAnswer
      def initialize(findings, part)
        @findings = findings
        @part = part
        @any = part.without_gvl
      end

      def statements
        use = SharedAnswers.gvl_use(@findings.recording.measurements, @part.point, @findings.recording.points)
        return [say(:fix, "Nothing can be predicted at #{@part.point}. #{@any.reason}"), use].compact if @part.hopeless?

        decoy = SharedAnswers.decoy(@part.ranks.zip(@part.ranked), metric(@any))
        [lead, decoy, sizing, use, SharedAnswers.without_gvl(@any, @any.capacity)].compact
      end

      private

      def say(topic, text, basis = nil) = Statement.new(@part.point, topic, :replay, text, basis)
      def metric(prediction) = @findings.metric_for(prediction)

      def lead
        best = @part.ranked.find { |one| one.verdict(by: metric(one)) == :helps || catches_up?(one) }
        if best
          basis = "#{SharedAnswers::INTERVAL} #{Diagnosis::ChangeWords.assumed(best)}"
          say(:fix, Diagnosis::ChangeWords.outcome(best, metric(best)), basis)
        elsif @any.throughput.verdict == :arrival_limited && !all_judged?
          say(:fix, "Work at #{@part.point} arrives at its own pace, #{unjudged}. Targets are ranked by how much " \
                    "more traffic they would let it take.")
        elsif @part.ranked.any? { |prediction| prediction[metric(prediction)].change }
          say(:fix, "No target would clearly help at #{@part.point}, even in half the time.")
        end
      end

      # More arrived than was done, and with this change it would all be done.
      def catches_up?(prediction)
        @any.throughput.verdict != :arrival_limited && metric(prediction) == :throughput &&
          prediction.throughput.verdict == :arrival_limited && prediction.throughput.low.to_f.positive?
      end

      def all_judged?
        estimates = @part.ranked.map { |prediction| prediction[metric(prediction)] }
        estimates.any? && estimates.all? { |estimate| estimate.change && estimate.verdict != :arrival_limited }
      end

      def unjudged
        return "which sets its throughput" if metric(@any) == :throughput

        "and its #{Figures::METRICS.fetch(metric(@any))} cannot be predicted"
      end

      def sizing
        chosen = @part.sizing.predictions.find { |prediction| prediction.threads == @part.sizing.recommended }
        say(:threads, @part.sizing.advice, chosen && sizing_basis(chosen))
      end

      def sizing_basis(chosen)
        recorded = chosen.recorded&.fetch(:threads)
        return "That is the count that was recorded." if recorded == chosen.threads

        rate_name = chosen.capacity ? "capacity" : "throughput"
        estimates = { rate_name => chosen.capacity || chosen.throughput, Figures::METRICS.fetch(:p95) => chosen[:p95] }
        changes = estimates.filter_map { |name, estimate| "#{name} by #{Figures.change(estimate)}" if estimate.change }
        "Against the #{recorded} recorded, it would change #{changes.join(" and ")}."
      end
    end
  end
end
