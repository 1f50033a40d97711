# frozen_string_literal: true

require_relative "gate"
require_relative "point"
require_relative "../reports/diff_text"
require_relative "../reports/gate_markdown"
require_relative "../values/rows"

module GvlCoz
  module Diff
    # What `gvl_coz diff` says: at each point, what a change did, and what the run before it had predicted.
    class Report
      # The busiest, as in a report. Each takes its own analysis or replays.
      POINTS = 5

      # What one side was chosen from: its release, its FleetFindings, and warnings about its files.
      Source = Struct.new(:release, :fleet, :warnings)

      attr_reader :gate, :label, :sources

      def initialize(before, after, sources:, target: nil, speedup: nil, threshold: nil, **focus)
        @sources = { "before" => sources.fetch(0), "after" => sources.fetch(1) }
        @stated = [target, speedup]
        @gating = !threshold.nil?
        @focus = focus
        @label = focus[:label]
        @sides = { "before" => before, "after" => after }.transform_values do |side|
          side.respond_to?(:focused) ? side.focused(**focus) : side
        end
        @shared = shared_points
        @gate = Gate.between(before, after, threshold || Gate::USUAL_THRESHOLD, **focus)
        return if target.nil? || points.any? { |point| point.cause.target }

        raise Error, "the file from before has nothing on #{target}; `gvl_coz report` lists its targets"
      end

      def points = @points ||= @shared.map { |point| Point.new(@sides.values, point, @stated, gate, **@focus) }

      # The gate's verdict needs no replay, so it comes alone unless a prediction was asked for.
      def gating? = @gating
      def predicting? = !gating? || @stated.any?

      def warnings
        shared = sources.values.map(&:warnings).reduce(:&)
        shared + @sides.keys.flat_map do |name|
          (warnings_of(name) - shared).map { |warning| ReportWarning.new(warning.code, "(#{name}) #{warning.message}") }
        end
      end

      def to_h
        { format: "gvl_coz.diff", version: 1, label:, points: points.map(&:to_h), warnings: warnings.map(&:to_h),
          regressions: gate.regressions.map(&:to_h), gate: gate.to_h,
          **sources.to_h { |name, source| [name.to_sym, { release: source.release, **source.fleet&.used.to_h }] } }
      end

      def to_s = Reports::DiffText.new(self).to_s
      def to_markdown = Reports::GateMarkdown.new(gate, warnings).to_s

      private

      def shared_points
        shared = @sides.map { |name, side| points_of(side, name) }.reduce(:&).first(POINTS)
        return shared if shared.any?

        raise Error, "these files have no point in common: #{@sides.values.map { listed(_1) }.join(", and ")}"
      end

      def warnings_of(name)
        side = @sides.fetch(name)
        own = sources.fetch(name).warnings + side.warnings.reject { |warning| warning.code == "imprecise" }
        lone = side.points - @sides.values.map(&:points).reduce(:&)
        own << ReportWarning.new("lone_points", "Only this file has #{lone.first(POINTS).join(", ")}.") if lone.any?
        own
      end

      def points_of(side, name) = label ? side.measurements.points_with(label, "file from #{name}") : side.points
      def listed(side) = side.points.first(POINTS).inspect
    end
  end
end
