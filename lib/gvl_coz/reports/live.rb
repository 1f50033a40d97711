# frozen_string_literal: true

require_relative "answer"
require_relative "labels"
require_relative "sections"

module GvlCoz
  module Reports
    # All that a report says of a profile. The text, the JSON and the page only show it.
    class Live
      # The busiest get an answer in words; the rest only their tables.
      POINTS = 5

      attr_reader :profile

      def initialize(profile, by)
        @profile = profile
        @by = by
      end

      # By point.
      def ranks = @ranks ||= profile.ranking(by: @by).group_by(&:point)

      def statements
        @statements ||= (profile.points.empty? ? [nil] : profile.points.first(POINTS)).flat_map do |point|
          Answer.new(profile, point, ranks.fetch(point, []), profile.ranked_by(@by, point:)).statements
        end
      end

      def label_predictions
        @label_predictions ||= ranks.first(POINTS).flat_map do |point, own|
          ranked = own.map { |rank| profile.predict(rank.target, speedup: profile.ranking_speedup, point:) }
          Labels.predict(profile.measurements.labelled(point), ranked) do |prediction, label|
            profile.predict(prediction.target, speedup: prediction.speedup, point:, label:)
          end
        end
      end

      def to_h
        { format: "gvl_coz.report", version: 1, predictions:, ranking: ranks.values.flatten.map(&:to_h),
          **Sections.contention_to_h(profile), settled: profile.settled?(by: @by),
          library_methods: profile.library_methods.map { |name, share| { name:, share: } },
          warnings: profile.warnings.map(&:to_h), answers: statements.map(&:to_h),
          label_predictions: label_predictions.map { |each| each.to_h(by: :mean) }, **profile.measurements.to_h }
      end

      private

      def predictions
        (profile.predictions + profile.replayed_predictions).map do |each|
          each.to_h(by: profile.ranked_by(@by, point: each.point))
        end
      end
    end
  end
end
