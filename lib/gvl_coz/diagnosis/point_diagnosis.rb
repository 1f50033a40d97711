# frozen_string_literal: true

require_relative "causes"
require_relative "fixes"
require_relative "recorded_limits"
require_relative "trial"

module GvlCoz
  module Diagnosis
    # What limits one point, and what to do about it. Each part is worked out when it is first asked for.
    class PointDiagnosis
      attr_reader :point, :trial

      # The block gives MeasuredLimits, for where there is no engine or that has no models.
      def initialize(point, engine = nil, by: nil, seed: 0, &timers)
        @point = point
        @timers = timers
        @fleet = engine&.fleet
        @trial = Trial.new(engine, by:, seed:)
      end

      def gains = @trial.gains
      def models = @fleet&.measured || []
      def causes = limited.to_a
      def queue? = limited&.queue? || false
      def fixes(label = nil) = label ? edits.for(label) : edits.to_a

      # Cures and fixes together, best first. With a label, only that one's fixes.
      def recommendations(label = nil)
        return edits.recommendations(label) if label

        @recommendations ||= begin
          all = limited&.recommendations.to_a + edits.recommendations
          all = all.reject { |one| one.kind == :gc } if all.any? { |one| one.kind == :heap }
          all.sort_by.with_index { |one, index| [-gains.size(one.prediction), index] }
        end
      end

      def predicts? = recommendations.any?(&:prediction)
      def labels = edits.labels

      private

      def edits = @edits ||= Fixes.new(point, @fleet&.measured || [], @trial)

      def limited
        return @limited if defined?(@limited)

        limits = @fleet&.then { |fleet| RecordedLimits.new(fleet) }
        limits = @timers.call if limits.nil? || limits.empty?
        @limited = (Causes.new(point, limits, @trial) unless limits.empty?)
      end
    end
  end
end
