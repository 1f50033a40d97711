# frozen_string_literal: true

require_relative "live_findings"
require_relative "../analysis/opening_replay"
require_relative "../stacks/target"
require_relative "../values/rows"

module GvlCoz
  module Reports
    # The one model of a report: what was found in a profile, a recording or both. The renderers only show it.
    class Findings
      # LiveFindings and ReplayFindings. Either may be nil.
      attr_reader :live, :replay

      def initialize(profile: nil, replay: nil, by: nil)
        @replay = replay

        # A whole recording supersedes the profile's replay of its first seconds.
        profile = profile.without_replay_at(replay.answered_points) if profile && replay
        @live = profile && LiveFindings.new(profile, by)
      end

      def predictions = [live, replay].compact.flat_map(&:predictions)
      def statements = [live, replay].compact.flat_map(&:statements)
      def label = replay&.label

      # A prediction that has what was measured at the point.
      def baseline(point) = predictions.find { |prediction| prediction.point == point && prediction.label.nil? }

      # For each point. A recording shows more than a profile does.
      def diagnoses
        @diagnoses ||= [replay, live].compact.flat_map(&:diagnoses).uniq(&:point)
      end

      def warnings = @warnings ||= ([live, replay].compact.flat_map(&:warnings) + disagreements).uniq

      private

      # Each engine's prediction for the same change.
      def twins
        halved = predictions.select { |prediction| prediction.speedup == Target::USUAL_SPEEDUP }
        halved.group_by { |prediction| [prediction.point, prediction.target] }.values
      end

      def disagreements
        recorded = live && replay&.answered_points or return []
        twins.filter_map do |own, replayed|
          next unless own && replayed && recorded.include?(own.point)

          opening = Analysis::OpeningReplay.disagreement(own, replayed) or next
          ReportWarning.new("engines_disagree", "#{opening} The profile and the recording may have had different " \
                                                "loads at #{own.point}, or a lock may be hidden from replay.")
        end
      end
    end
  end
end
