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

      # FleetFindings or nil, and the files in folders that were of no use.
      attr_reader :fleet, :skipped

      # `warnings` are about the files that were given.
      def initialize(profile: nil, replay: nil, by: nil, warnings: [], fleet: nil, skipped: [])
        @fleet = fleet
        @skipped = skipped
        @replay = replay
        @about_files = warnings

        # A whole recording supersedes the profile's replay of its first seconds.
        profile = profile.without_replay_at(replay.answered_points) if profile && replay
        @live = profile && LiveFindings.new(profile, by, replay&.answered_points.to_a)
      end

      def predictions = [live, replay].compact.flat_map(&:predictions)
      def label = replay&.label || live&.profile&.label

      # Experiments come first, since they assume less, unless only the replay has an answer.
      def replay_leads?(point) = replay&.answered_points.to_a.include?(point) && !live&.conclusive?(point)

      # Points with an answer come first, and at each the engine that has it. What was measured is said once.
      def statements
        @statements ||= begin
          points = engines.flat_map(&:statements).map(&:point).uniq.partition { |point| answered?(point) }.flatten
          points.flat_map { |point| statements_at(point) }
        end
      end

      # A prediction that has what was measured at the point.
      def baseline(point)
        all = engines(point).flat_map(&:predictions)
        all.find { |prediction| prediction.point == point && prediction.label == label }
      end

      # For each point. A recording shows more than a profile does, if it shows anything.
      def diagnoses
        @diagnoses ||= [replay, live].compact.flat_map(&:diagnoses).group_by(&:point).values.map do |both|
          (both.find { |one| one.causes.any? || replay_leads?(one.point) } unless both.one?) || both.fetch(0)
        end
      end

      def warnings = @warnings ||= (@about_files + engines.flat_map(&:warnings) + disagreements).uniq

      private

      def engines(point = nil) = (replay_leads?(point) ? [replay, live] : [live, replay]).compact
      def answered?(point) = !(live && replay) || replay_leads?(point) || live&.conclusive?(point)

      def statements_at(point)
        own = engines(point).map { |engine| engine.statements.select { |statement| statement.point == point } }
        first, second = own #: [Array[Statement], Array[Statement]?]
        measured = first.any? { |statement| statement.engine.nil? }
        first + second.to_a.reject { |statement| measured && statement.engine.nil? }
      end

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
