# frozen_string_literal: true

require_relative "labels"
require_relative "live_answer"
require_relative "../diagnosis/measured_limits"
require_relative "../diagnosis/point_diagnosis"

module GvlCoz
  module Reports
    # All that a report says of a profile.
    class LiveFindings
      # The busiest get an answer in words; the rest only their tables.
      POINTS = 5

      attr_reader :profile

      # A recording has an answer at the points `replayed`.
      def initialize(profile, by, replayed = [])
        @replayed = replayed
        @profile = profile
        @by = by
      end

      # By point.
      def ranks = @ranks ||= profile.ranking(by: @by).group_by(&:point)

      def statements
        @statements ||= (profile.points.empty? ? [nil] : profile.points.first(POINTS)).flat_map do |point|
          answer(point).statements
        end
      end

      def conclusive?(point) = ranks.key?(point) && answer(point).conclusive?

      def label_predictions
        @label_predictions ||= ranks.first(POINTS).flat_map do |point, own|
          ranked = own.map { |rank| profile.predict(rank.target, speedup: profile.ranking_speedup, point:) }
          Labels.predict(profile.measurements.labelled(point), ranked) do |prediction, label|
            profile.predict(prediction.target, speedup: prediction.speedup, point:, label:)
          end
        end
      end

      def diagnoses
        profile.points.first(POINTS).map do |point|
          Diagnosis::PointDiagnosis.new(point) do
            Diagnosis::MeasuredLimits.new(profile, point, profile.opening_limits(point))
          end
        end
      end

      def predictions = profile.predictions + profile.replayed_predictions
      def warnings = profile.warnings
      def metric_at(point) = profile.ranked_by(@by, point:)
      def settled? = profile.settled?(by: @by)

      private

      def answer(point)
        answered_elsewhere = point ? @replayed.include?(point) : @replayed.any?
        LiveAnswer.new(profile, point, ranks.fetch(point, []), metric_at(point), answered_elsewhere:)
      end
    end
  end
end
