# frozen_string_literal: true

require_relative "../formats/file_format"
require_relative "../support/files"

module GvlCoz
  module Recorder
    # A file that a recording goes to, and the way to read it back.
    class Destination
      attr_reader :path, :file

      # Without a path, a temporary file that nothing else can see.
      def self.create(path)
        return shared(File.path(path), FileFormat::RECORDING.create(path)).tap(&:open_for_reading) if path

        file = Files.temporary
        new(file.path.to_s, file).tap do |destination|
          destination.open_for_reading
          File.delete(destination.path)
        end
      rescue SystemCallError => e
        raise FileError, "cannot write #{path || "a temporary file"}: #{Files.cause(e)}"
      end

      def self.shared(path, file = FileFormat::RECORDING.append(path)) = new(Text.absolute_path(path), file)

      def initialize(path, file)
        @path = path
        @file = file
        @warnings = []
      end

      # Now, since the file may have been moved by the time that it is read.
      def open_for_reading
        @reader = File.new(path, "rb") if File.file?(path) && File.readable?(path)
      end

      # For what could not go in the file.
      def report_failure(cause)
        message = "stopped writing #{Text.valid(path)}: #{cause}"
        warn "gvl_coz: #{message}"
        @warnings << ["write_failed", "gvl_coz #{message}. The recording has what was written until then."]
      end

      def close
        file.close
      rescue SystemCallError, IOError
        nil # The program closed it for us.
      end

      # Returns a Reader that has read it. Only once.
      def read
        Parts.load("formats/recording/reader")
        reader = RecordingFile::Reader.new(@warnings.dup)
        @reader&.then { |io| reader.read(io, Text.valid(path)) if io.size.positive? }
        @reader&.close
        reader
      rescue FileError
        @warnings.empty? ? raise : RecordingFile::Reader.new(@warnings)
      end
    end
  end
end
