# frozen_string_literal: true

require_relative "reader"
require_relative "../file_runs"

module GvlCoz
  module RecordingFile
    # Of recordings from several runs, reads only the latest that has each point. Replay takes all of a point's
    # processes for one service, so earlier runs would add their clients to it, and their older code.
    class LatestRun
      # `reading` is as Reader.of takes it.
      attr_reader :paths, :reader, :reading

      def initialize(paths, **reading)
        @reading = reading
        @paths = paths
        @reader = Reader.of(paths, **reading)
        return unless @reader.runs.several?

        all = @reader.runs.to_a
        used = choose(all)
        @paths = used.flat_map(&:paths)
        @reader = Reader.of(@paths, [warning(used, all - used)], **reading)
      end

      private

      # A web server and a job runner may well be recorded one after the other.
      def choose(runs)
        taken = []
        used = runs.reverse.select do |run|
          points = points_of(run)
          points.any? && !points.intersect?(taken) && taken.concat(points)
        end
        used.empty? ? runs.last(1) : used.reverse
      end

      def points_of(run) = run.paths.flat_map { @reader.tracks_in(_1) }.flat_map { |track| track.visits.keys }.uniq

      def warning(used, others)
        opening = "These files are from #{used.size + others.size} runs."
        if others.empty?
          return ["several_runs", "#{opening} Each has its own points, so all were used: #{FileRuns.describe(used)}."]
        end

        ["several_runs", "#{opening} Only the latest with units at each point was used: #{FileRuns.describe(used)}. " \
                         "Left out: #{FileRuns.describe(others)}. To read another run, give only its files."]
      end
    end
  end
end
