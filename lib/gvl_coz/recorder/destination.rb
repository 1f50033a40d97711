# frozen_string_literal: true

require_relative "../formats/file_format"
require_relative "../support/files"
require_relative "../support/guard"
require_relative "../support/private_file"

module GvlCoz
  module Recorder
    # A file that a recording goes to, and the way to read it back.
    class Destination
      # What a Reader needs of a file.
      class Copy
        def initialize(bytes)
          @bytes = bytes
        end

        def size = @bytes.bytesize

        def pread(length, offset)
          raise EOFError if offset >= size && length.positive?

          @bytes.byteslice(offset, length).to_s
        end
      end

      # Bytes. A program that only wants the file must not pay for it in memory.
      LARGEST_COPY = 4 << 20

      attr_reader :path, :file, :opened_at

      # Without a path, a temporary file that nothing else can see.
      def self.create(path)
        return shared(File.path(path), FileFormat::RECORDING.create(path)).tap(&:open_for_reading) if path

        file = PrivateFile.new(Files.fresh_path, File::WRONLY | File::CREAT | File::EXCL)
        new(file.path, file).tap do |destination|
          destination.open_for_reading
          File.delete(destination.path)
        end
      rescue SystemCallError => e
        raise FileError, "cannot write #{path || "a temporary file"}: #{Files.cause(e)}"
      end

      def self.shared(path, file = nil)
        opened_at = Clock.nanoseconds
        new(Text.absolute_path(path), file || FileFormat::RECORDING.append(path), opened_at)
      end

      def initialize(path, file, opened_at = nil)
        @opened_at = opened_at
        @path = path
        @file = file
        @warnings = []
      end

      # Now, since the file may have been moved by the time that it is read.
      def open_for_reading
        @reader = PrivateFile.new(path) if File.file?(path) && File.readable?(path)
      end

      # For what could not go in the file.
      def report_failure(cause)
        message = "stopped writing #{Text.valid(path)}: #{cause}"
        Guard.say(message)
        @warnings << ["write_failed", "gvl_coz #{message}. The recording has what was written until then."]
      end

      def close
        file.close
      rescue SystemCallError
        nil # The writer reports whatever went wrong with it.
      end

      # Copies a complete file that is small, so that nothing stays open until its results are asked for.
      def set_aside
        @left_open = File.size?(path).to_i > LARGEST_COPY
        fetch unless @left_open
      end

      # Returns a Reader that has read what was set aside. Only once.
      def read
        fetch if @left_open
        Parts.load("formats/recording/reader")
        reader = RecordingFile::Reader.new(@warnings.dup)
        @bytes&.then { |bytes| reader.read(Copy.new(bytes), Text.valid(path)) unless bytes.empty? }
        @bytes = nil
        reader
      rescue FileError
        @warnings.empty? ? raise : RecordingFile::Reader.new(@warnings)
      end

      private

      def fetch
        @bytes = @reader&.read
      rescue SystemCallError
        @bytes = (File.binread(path) if File.file?(path)) # A forked child cannot use its parent's files.
      ensure
        @reader&.close
      end
    end
  end
end
