# frozen_string_literal: true

require_relative "report"
require_relative "../recordings/excerpt"

module GvlCoz
  module Replay
    # What `gvl_coz report` says of a recording: all that `whatif` does, with curves and the effect on each label.
    class Survey < Report
      CURVES = 6
      SPEEDUPS = [0.25, Target::USUAL_SPEEDUP, 0.75, 0.9].freeze

      # A survey is about a hundred replays. Past the first number of events, they are of an excerpt of the second.
      MOST_EVENTS = 2_000_000
      EXCERPT_EVENTS = 600_000

      def self.load(paths, most_events: MOST_EVENTS, **options, &progress)
        recording = Recording.load(*paths)
        fraction = [EXCERPT_EVENTS, most_events].min.fdiv(recording.events) if recording.events > most_events
        new(recording, fraction && Recording.new { Recordings::Excerpt.new(paths, fraction) }, **options, &progress)
      end

      # `rivals` has, for each point, the targets that another engine ranks first. They get curves too.
      def initialize(recording, excerpt, by: nil, rivals: {}, &progress)
        @excerpt = excerpt
        @rivals = rivals
        super(recording, {}, by:, &progress)
      end

      def predictions = super | curves

      # A profile has already said how much the GVL was used.
      def statements = super.reject { |statement| statement.engine.nil? && @rivals.key?(statement.point) }

      def label_predictions
        @label_predictions ||= parts.flat_map do |part|
          Reports::Labels.predict(recording.measurements.labelled(part.point), part.ranked) do |prediction, label|
            replayed.what_if(point: part.point, label:, speedup: prediction.speedups)
          end
        end
      end

      def warnings
        excerpt = @excerpt or return super
        super << Profile::Warning.new(
          "replayed_in_part", "The recording is long, so its predictions come from #{excerpt.events} of its " \
                              "#{recording.events} events, around its middle. What was measured is from all of " \
                              "them. `gvl_coz whatif` replays the whole."
        )
      end

      def to_h = super.merge(label_predictions: label_predictions.map { |each| each.to_h(by: :mean) })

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
