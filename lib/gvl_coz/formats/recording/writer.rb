# frozen_string_literal: true

require_relative "../../support/files"
require_relative "../json_line"

module GvlCoz
  module RecordingFile
    # The writing of one file. The C core's thread writes the events, and the notes that this hands it.
    class Writer
      # Seconds between looks at whether the file is complete. They start short, since a child that ends waits for it.
      POLLS = 0.0002..0.005

      # How long to wait for a disk that takes nothing.
      PATIENCE = 10.0

      # Much more than this has more spans than a timeline can hold.
      LARGEST = 256 * 1024 * 1024

      def initialize(destination, stream, header)
        @destination = destination
        @warned = []
        @noted = []
        Native.open_output(destination.file.native, stream, header.fetch(:from), encode("header", header))
      rescue SystemCallError => e
        raise FileError, "cannot write #{destination.path}: #{Files.cause(e)}"
      ensure
        destination.close
      end

      def failed? = Native.output_status[2].positive?
      def full? = Native.output_status[3] > LARGEST
      def behind? = Native.output_status[1]

      def note(type, fields) = Native.write_note(encode(type, fields))
      def calls(bytes) = Native.write_calls(bytes)

      def warning(code, message)
        note("warning", code:, message:) unless @warned.include?(message)
        @warned |= [message]
      end

      # For a fact that may come after the header.
      def note_once(type, fields = {})
        note(type, fields) unless @noted.include?(type)
        @noted |= [type]
      end

      # Returns once the file is complete, or cannot be.
      def close(fields)
        Native.close_output(encode("end", fields))
        return @destination.report_failure("the disk took nothing for #{PATIENCE.round} s") unless drained?

        error = Native.output_status[2]
        @destination.report_failure(Files.cause(SystemCallError.new("", error))) if error.positive?
      end

      private

      def encode(type, fields) = JsonLine.generate(JsonLine.plain({ type:, **fields }))

      def drained?
        written = deadline = nil
        pause = POLLS.begin
        loop do
          done, _behind, _error, so_far = Native.output_status
          deadline = Clock.now + PATIENCE unless so_far == written
          written = so_far
          return done if done || Clock.now > deadline.to_f

          sleep pause
          pause = (pause * 2).clamp(POLLS)
        end
      end
    end
  end
end
