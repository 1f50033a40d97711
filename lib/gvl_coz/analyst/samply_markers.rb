# frozen_string_literal: true

require_relative "../exports/markers"
require_relative "../formats/recording/reader"

module GvlCoz
  module Analyst
    # Fills the marker files that a process has mapped for samply, from its recording.
    class SamplyMarkers
      # `paths` are by the kernel's id for each thread. The waits of any other go in the `main` file.
      def initialize(facts)
        @recording, @stream, @paths, @main = facts.values_at(:recording, :stream, :paths, :main)
      end

      def write
        reader = RecordingFile::Reader.new([], only: @stream)
        reader.read_file(@recording)
        reader.tracks.each do |track|
          Exports::Markers.new(track, track.start..track.finish).lanes.each { |lane| write_lane(lane) }
        end
        {}
      end

      private

      def write_lane(lane)
        path = @paths[lane.thread.kernel_id]
        name = path ? "GVL wait" : "GVL wait of #{Text.printable(lane.thread.name)}"
        lines = lane.states.select { |marker| marker.category == :waited }.map do |wait|
          "#{wait.start} #{wait.finish} #{name}, held by #{Text.printable(wait.data.fetch(:holder))}\n"
        end
        File.write(path || @main, lines.join, mode: "ab")
      end
    end
  end
end
