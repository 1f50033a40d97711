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
        @offset = clock_offset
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

      # On macOS samply reads Mach time, which stands still while the machine sleeps. The recording's clock goes on.
      def clock_offset
        return 0 unless Process.const_defined?(:CLOCK_UPTIME_RAW)

        Process.clock_gettime(Process.const_get(:CLOCK_UPTIME_RAW), :nanosecond).to_i - Clock.nanoseconds.to_i
      end

      def write_lane(lane)
        path = @paths[lane.thread.kernel_id]
        name = path ? "GVL wait" : "GVL wait of #{Text.printable(lane.thread.name)}"
        lines = lane.states.select { |marker| marker.category == :waited }.map do |wait|
          times = [wait.start, wait.finish].map { |time| [time.to_i + @offset, 0].max }
          "#{times.join(" ")} #{name}, held by #{Text.printable(wait.data.fetch(:holder))}\n"
        end
        File.write(path || @main, lines.join, mode: "ab")
      end
    end
  end
end
