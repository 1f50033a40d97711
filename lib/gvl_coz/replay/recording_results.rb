# frozen_string_literal: true

require_relative "engine"
require_relative "../analysis/recorded_batches"
require_relative "../analysis/recording_summary"
require_relative "../analysis/warnings"
require_relative "../formats/recording/timebase"
require_relative "../formats/recording/warnings"
require_relative "../support/checks"
require_relative "../values/allocations"
require_relative "../values/blame"
require_relative "../values/rows"

module GvlCoz
  module Replay
    # What a recording measured, and its engines. Recording documents these methods, and passes its questions on.
    class RecordingResults
      def initialize(reader)
        @reader = reader
        @engines = {}
      end

      def tracks = @tracks ||= @reader.workloads
      def timebase = @timebase ||= RecordingFile::Timebase.new(tracks.filter_map(&:header))
      def events = tracks.sum { |track| track.timeline.events }
      def dropped_events = tracks.sum(&:dropped)
      def points = @points ||= visits.keys.freeze
      def blame = @blame ||= Blame.new(tracks.map(&:blame_record))
      def summary = @summary ||= Analysis::RecordingSummary.new(tracks, timebase)

      def duration
        return tracks.sum(0.0, &:seconds) if tracks.any?(&:census)

        ends = tracks.map { timebase.convert(_1.finish, from: :monotonic, to: :profile, process: _1.header.to_h) }
        ends.max.to_i / 1e9
      end

      def visits
        all = tracks.map(&:visits).reduce({}) { |sum, more| sum.merge(more) { |_point, one, other| one + other } }
        all.sort_by { |point, count| [-count, point] }.to_h
      end

      def threads
        tracks.flat_map do |track|
          track.threads.map do |thread|
            ThreadTimes.new(track.host, track.pid, thread.id, (thread.name if thread.named), *thread.times.to_h.values)
          end
        end
      end

      def allocations
        counts = tracks.map { |track| track.ending&.fetch("allocations", nil) }.compact
        return if counts.empty?

        times = Allocations.new({}, gc: threads.map(&:gc).sum(0.0), gc_waited: blame.gc_waited)
        counts.reduce(times) { |sum, more| sum + Allocations.new(more, gc: 0.0, gc_waited: 0.0) }
      end

      def warnings
        lacks = RecordingFile::Warnings.for(tracks.flat_map(&:processes).sort_by(&:wall_start))
        (@reader.warnings + several_runs + lacks).map { |code, message| ReportWarning.new(code, message) }
      end

      def period(point, label = nil)
        Analysis::RecordedBatches.new(tracks, point, label).period do |target|
          engine(point, nil, nil).seconds_per_unit(target, label)
        end
      end

      def engine(point, traffic, scope)
        raise Error, "there is nothing to predict. #{Analysis::Warnings::NO_POINTS}" if points.empty?

        point = Checks.point(point, points, "recording").to_s
        @engines[[point, traffic, scope]] ||= Engine.new(tracks, point, traffic:, scope: Checks.globs(scope))
      end

      private

      # The commands that replay have chosen among the runs, and have said so.
      def several_runs
        return [] if @reader.warnings.assoc("several_runs") || !@reader.runs.several?

        [@reader.runs.pooled("A replay takes them for one, and may count the same clients once for each run.")]
      end
    end
  end
end
