# frozen_string_literal: true

require_relative "point"
require_relative "../reports/diff_text"
require_relative "../values/rows"

module GvlCoz
  module Diff
    # What `gvl_coz diff` says: at each point, what a change did, and what the run before it had predicted.
    class Report
      # The busiest, as in a report. Each takes its own analysis or replays.
      POINTS = 5

      # What one side was chosen from: its release, its FleetFindings, and warnings about its files.
      Source = Struct.new(:release, :fleet, :warnings)

      attr_reader :points, :label, :sources

      def initialize(before, after, sources:, target: nil, speedup: nil, **focus)
        @sources = { "before" => sources.fetch(0), "after" => sources.fetch(1) }
        @label = focus[:label]
        before, after = [before, after].map { |side| side.respond_to?(:focused) ? side.focused(**focus) : side }
        @sides = { "before" => before, "after" => after }
        shared = @sides.map { |name, side| points_of(side, name) }.reduce(:&).first(POINTS)
        raise Error, "these files have no point in common: #{listed(before)}, and #{listed(after)}" if shared.empty?

        @points = shared.map { |point| Point.new(before, after, point, [target, speedup], **focus) }
        return if target.nil? || points.any? { |point| point.cause.target }

        raise Error, "the file from before has nothing on #{target}; `gvl_coz report` lists its targets"
      end

      def warnings
        shared = sources.values.map(&:warnings).reduce(:&)
        shared + @sides.keys.flat_map do |name|
          (warnings_of(name) - shared).map { |warning| ReportWarning.new(warning.code, "(#{name}) #{warning.message}") }
        end
      end

      def to_h
        { format: "gvl_coz.diff", version: 1, label:, points: points.map(&:to_h), warnings: warnings.map(&:to_h),
          **sources.to_h { |name, source| [name.to_sym, { release: source.release, **source.fleet&.used.to_h }] } }
      end

      def to_s = Reports::DiffText.new(self).to_s

      private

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
