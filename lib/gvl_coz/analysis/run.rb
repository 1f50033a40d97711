# frozen_string_literal: true

require_relative "window"
require_relative "../target"

module GvlCoz
  module Analysis
    # Everything that one process wrote during one profile.
    class Run
      EMPTY_SUMMARY = { "duration" => 0.0, "visits" => {}, "regions" => [], "threads" => [] }.freeze

      attr_reader :warnings

      def initialize(header)
        @header = header
        @summary = EMPTY_SUMMARY
        @windows = {}
        @warnings = []
      end

      # A record that is read twice, as from overlapping files, counts once.
      def add(record)
        case record["type"]
        when "experiment" then @windows[record["at"]] = Window.new(record)
        when "summary" then @summary = record if record["duration"] >= @summary["duration"]
        when "warning" then @warnings |= [record.values_at("code", "message")]
        end
      end

      def host = @header["host"]
      def pid = @header["pid"]
      def began = @header["wall"]
      def asked_targets = @header["targets"]
      def speedups = @header["speedups"].map(&:to_f)
      def threads = @summary["threads"]
      def finished? = @summary["final"] == true
      def windows = @windows.values
      def undelayed_windows = windows.select { |window| window.usable? && !window.delayed? }
      def rounds = windows.select(&:usable?).group_by(&:round).values.map { |round| round.group_by(&:arm) }

      def throughput(point)
        calm = undelayed_windows
        return if calm.empty? || point.nil? || !visits.key?(point)

        calm.sum { |window| window.visits(point) } / calm.sum(0.0, &:elapsed)
      end

      def duration
        [@summary["duration"], windows.empty? ? 0.0 : @windows.keys.max - @windows.keys.min].max.to_f
      end

      def visits
        @visits ||= windows.each_with_object(@summary["visits"].dup) do |window, visits|
          window.points.each { |point| visits[point] = [visits.fetch(point, 0), window.visits_so_far(point)].max }
        end
      end

      def entered_targets
        (@summary["regions"] | windows.flat_map(&:regions)).map { |name| Target.for_region(name) }
      end
    end
  end
end
