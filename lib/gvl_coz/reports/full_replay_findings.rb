# frozen_string_literal: true

require_relative "labels"
require_relative "replay_findings"
require_relative "../stacks/target"
require_relative "../values/rows"

module GvlCoz
  module Reports
    # What `gvl_coz report` says of a recording: all that `whatif` does, with curves and the effect on each label.
    class FullReplayFindings < ReplayFindings
      # Targets that get a curve, and the speedups on it. Each pair of them takes a replay.
      CURVES = 6
      SPEEDUPS = [0.25, Target::USUAL_SPEEDUP, 0.75, 0.9].freeze

      # `rivals` has, for each point, the targets that another engine ranks first. They get curves too.
      def initialize(recording, excerpt, rivals: {}, **asked, &progress)
        @excerpt = excerpt
        @rivals = rivals
        super(recording, {}, **asked, &progress)
      end

      def predictions = super | curves

      def label_predictions
        @label_predictions ||= parts.flat_map do |part|
          Labels.predict(recording.measurements.labelled(part.point), part.ranked) do |prediction, label|
            replayed.what_if(point: part.point, label:, speedup: prediction.speedups, **@assumed)
          end
        end
      end

      def warnings
        excerpt = @excerpt or return super
        super << ReportWarning.new(
          "replayed_in_part", "The recording is long, so its predictions come from #{excerpt.events} of its " \
                              "#{recording.events} events, around its middle. What was measured is from all of " \
                              "them. `gvl_coz whatif` replays the whole."
        )
      end

      def full? = true

      private

      def replayed = @excerpt || recording

      def curves
        @curves ||= parts.reject(&:hopeless?).flat_map do |part|
          rivals = (@rivals.fetch(part.point, []) - [Target::GVL]).first(CURVES)
          (part.ranks.first(CURVES).map(&:target) | rivals).flat_map { |target| curve(part.point, target) }
        end
      end

      def curve(point, target)
        SPEEDUPS.map { |speedup| ask(point, { speedup: { target => speedup } }) }
      rescue ArgumentError
        [] # The recording never enters a rival.
      end
    end
  end
end
