# frozen_string_literal: true

require_relative "../collecting/analyst_client"
require_relative "../support/guard"

module GvlCoz
  module Recorder
    # samply's marker files. It gives a file's markers to the thread that mapped the file, and reads
    # them once the process has ended. So each thread maps one as it starts, and they are filled last.
    class Samply
      MOST_FILES = 256

      def initialize(folder)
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
        fill(recording, stream) if File.size?(recording)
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

      def fill(recording, stream)
        AnalystClient.new(Kernel).ask(:samply) do |question|
          question.add(recording:, stream:, paths: @paths, main: @main)
        end
      rescue AnalystClient::Unavailable => e
        Guard.say("samply's marker files stay empty: #{e.message}")
      end
    end
  end
end
