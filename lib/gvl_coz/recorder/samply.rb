# frozen_string_literal: true

module GvlCoz
  module Recorder
    # samply's marker files. It gives a file's markers to the thread that mapped the file, and reads
    # them once the process has ended. So each thread maps one as it starts, and they are filled last.
    class Samply
      MOST_FILES = 256

      def initialize(folder)
        require_relative "../exports/export"
        @folder = folder
        @pid = Process.pid
        @paths = {}
        map_own_file
        @main = @paths.values.first or raise FileError, "cannot write samply's marker files in #{folder}"
        @trace = TracePoint.new(:thread_begin) { map_own_file if Process.pid == @pid }
        @trace.enable
      end

      def finish(recording, stream)
        @trace.disable
        reader = Recordings::Reader.new([], only: stream)
        reader.read_file(recording) if File.size?(recording)
        reader.tracks.each { |track| write(track) }
        (@paths.values - [@main]).each { |path| File.delete(path) if File.empty?(path) }
      end

      private

      def map_own_file
        id = Thread.current.native_thread_id
        return if @paths.key?(id) || @paths.size >= MOST_FILES

        path = File.join(@folder, "marker-#{[@pid, *(id unless id == @pid)].join("-")}.txt")
        File.open(path, "w+") { |file| Native.map_file(file.fileno) }
        @paths[id] = path
      rescue SystemCallError
        nil # Its waits go in the main thread's file.
      end

      def write(track)
        Exports::Markers.new(track, track.start..track.finish).lanes.each do |lane|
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
end
