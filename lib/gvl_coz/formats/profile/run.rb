# frozen_string_literal: true

require_relative "window"
require_relative "../../stacks/target"
require_relative "../../values/allocations"

module GvlCoz
  module ProfileFile
    # Everything that one process wrote during one profile.
    class Run
      EMPTY_SUMMARY = { "duration" => 0.0, "visits" => {}, "regions" => [], "threads" => [] }.freeze
      EMPTY_SURVEY = { "began" => 0.0, "at" => 0.0, "screened" => 0, "seen" => [], "targets" => {}, "libraries" => {},
                       "names" => [] }.freeze

      attr_reader :header, :warnings, :replay

      def initialize(header)
        @header = header
        @summary = EMPTY_SUMMARY
        @survey = EMPTY_SURVEY
        @windows = {}
        @warnings = []
      end

      # A record that is read twice, as from overlapping files, counts once.
      def add(record)
        case record["type"]
        when "experiment" then @windows[record["at"]] = Window.new(record)
        when "summary" then @summary = record if record["duration"] >= @summary["duration"]
        when "survey" then @survey = record if record["at"] >= @survey["at"]
        when "replay" then @replay = record
        when "warning" then @warnings |= [record.values_at("code", "message")]
        end
      end

      def host = @header["host"]
      def pid = @header["pid"]
      def began = @header["wall"]
      def asked_targets = @header["targets"]
      def speedups = @header["speedups"].map(&:to_f)
      def threads = @summary["threads"]
      def handover = @summary["handover"]
      def blame = @summary["blame"]
      def histograms = @summary.values_at("wait_histogram", "hold_histogram")
      def finished? = @summary["final"] == true
      def screened = @survey["screened"]
      def library_shares = @survey["libraries"]
      def sampled_names = @survey["names"]
      def sampled_share(target) = @survey["targets"].dig(target, "share")
      def files_of(target) = @survey["targets"].dig(target, "files") || []
      def sampled_with_waits? = @survey["targets"].any? && @survey["waited"].nil?
      def windows = @windows.values
      def labels(point) = windows.flat_map { |window| window.labels(point) }.uniq
      def undelayed_windows = windows.select { |window| window.usable? && !window.delayed? }
      def rounds = windows.select(&:usable?).group_by(&:round).values.map { |round| round.group_by(&:arm) }

      def allocations
        all = @summary["allocations"] or return
        Allocations.new(all.except("gc", "gc_waited"), gc: all["gc"].to_f, gc_waited: all["gc_waited"].to_f)
      end

      def throughput(point)
        calm = undelayed_windows
        return if calm.empty? || point.nil? || !visits.key?(point)

        calm.sum { |window| window.visits(point) } / calm.sum(0.0, &:elapsed)
      end

      def duration
        experimenting = windows.empty? ? 0.0 : @windows.keys.max - @windows.keys.min
        [@summary["duration"], experimenting].max.to_f
      end

      def visits
        @visits ||= windows.each_with_object(@summary["visits"].dup) do |window, visits|
          window.points.each { |point| visits[point] = [visits.fetch(point, 0), window.visits_so_far(point)].max }
        end
      end

      def entered_targets
        regions = (@summary["regions"] | windows.flat_map(&:regions)).map { |name| Target.for_region(name) }
        regions | @survey["seen"] | tried_targets
      end

      # Events are followed unasked, so only those that reached the shortlist are worth a row.
      def targets = asked_targets || (entered_targets.reject { |target| Target.new(target).event? } | tried_targets)

      # When the target was in use, and for how long it was looked for.
      def phase(target)
        first, last = @survey["targets"][target]&.values_at("first", "last")
        return [first.to_f..last.to_f, (@survey["at"] - @survey["began"]).to_f] if first

        region_phase(target) if Target.new(target).region?
      end

      private

      def tried_targets = windows.filter_map { |window| window.target if window.kind == "target" }

      def region_phase(target)
        in_order = windows.sort_by(&:closed_at)
        first, last = [in_order, in_order.reverse].map do |all|
          all.find { |window| window.time_in(target).positive? }&.closed_at
        end
        [first..last, @windows.keys.max - @windows.keys.min] if first && last
      end
    end
  end
end
