# frozen_string_literal: true

require_relative "replay_answer"
require_relative "../analysis/warnings"
require_relative "../stacks/target"
require_relative "../values/rows"

module GvlCoz
  module Reports
    # What `gvl_coz whatif` says: about the change that was asked for, or else about every target and thread count.
    class ReplayFindings
      # The busiest. Each takes dozens of replays.
      POINTS = 5

      # What there is to say about one point. A ranking comes with a prediction for each rank.
      Part = Struct.new(:point, :asked, :ranks, :ranked, :without_gvl, :sizing)

      # Whether the replay could answer nothing at all there.
      class Part
        def hopeless? = [*ranked, *sizing.predictions].none? { |prediction| prediction.throughput.change }
      end

      attr_reader :recording, :parts, :by, :label

      # Yields a line of progress now and then.
      def initialize(recording, change, by: nil, point: nil, label: nil, **assumed, &progress)
        @recording = recording
        @by = by
        @label = label
        @assumed = assumed
        points = point ? [point] : (recording.points_with(label) & replayed.points).first(POINTS)
        @parts = points.map do |name|
          change.empty? ? rank_all(name, &progress) : Part.new(name, ask(name, change), [], [])
        end
      end

      def predictions
        parts.flat_map { |part| [*part.asked, *part.ranked, *part.without_gvl, *part.sizing&.predictions] }
      end

      def statements
        @statements ||= parts.reject(&:asked).flat_map { |part| ReplayAnswer.new(self, part).statements }
      end

      def warnings
        own = []
        own << ["no_progress_points", Analysis::Warnings::NO_POINTS] if recording.points.empty?
        if recording.points.size > POINTS && parts.size == POINTS
          own << ["more_points", "Only the #{POINTS} busiest points were replayed; choose another with --point."]
        end
        own << ["empty_scope", "No recorded code is in the files of --scope, so nothing has a place."] if empty_scope?
        own.map { |code, message| ReportWarning.new(code, message) } + recording.warnings
      end

      def diagnoses = @diagnoses ||= parts.map { |part| replayed.diagnosis(part.point, by:, **@assumed) }
      def answered_points = parts.reject { |part| part.asked || part.hopeless? }.map(&:point)
      def metric_for(prediction) = by || (prediction.label ? :mean : prediction.ranked_by)

      # Whether it has curves and labels too.
      def full? = false
      def label_predictions = []

      private

      def replayed = recording
      def ask(point, change) = replayed.what_if(point:, label: @label, **change, **@assumed)
      def faster(point, target) = ask(point, { speedup: { target => Target::USUAL_SPEEDUP } })

      def empty_scope?
        models = @assumed[:scope] ? diagnoses.flat_map(&:models) : []
        models.any? && models.none? { |model| model.paths.any_own? }
      end

      def rank_all(point)
        done = 0
        ranks = replayed.ranking(by:, point:, label:, **@assumed) do |count|
          yield "replayed #{done += 1} of #{count} targets" if block_given?
        end
        yield "replaying thread counts" if block_given?
        Part.new(point, nil, ranks, ranks.map { |rank| faster(point, rank.target) }, faster(point, Target::GVL),
                 replayed.sizing(point:, **@assumed))
      end
    end
  end
end
