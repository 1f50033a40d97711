# frozen_string_literal: true

require_relative "dictionary"
require_relative "../json_line"
require_relative "../process_facts"
require_relative "../scope"

module GvlCoz
  module Recorder
    # The writing of one file. The C core's thread writes the events, and the notes that this hands it.
    class Output
      POLL = 0.005

      # How long to wait for a disk that takes nothing.
      PATIENCE = 10.0

      # Much more than this has more spans than a timeline can hold.
      LARGEST = 256 * 1024 * 1024

      def initialize(destination, stream, header)
        @destination = destination
        @dictionary = Dictionary.new(self)
        @warned = []
        Native.open_output(destination.file.fileno, stream, header.fetch(:from), encode("header", header))
      rescue SystemCallError, IOError => e
        raise FileError, "cannot write #{destination.path}: #{OutputFile.cause(e)}"
      ensure
        destination.close
      end

      def failed? = Native.output_status[2].positive?
      def full? = Native.output_status[3] > LARGEST
      def behind? = Native.output_status[1]

      # Passes on whatever is new.
      def describe(all_threads: false) = @dictionary.pass_on(all_threads:)

      def note(type, fields) = Native.write_note(encode(type, fields))
      def calls(bytes) = Native.write_calls(bytes)

      def warning(code, message)
        note("warning", code:, message:) unless @warned.include?(message)
        @warned |= [message]
      end

      # What keeps its threads from being plain ones may come after the header.
      def thread_mode(cause)
        note("thread_mode", cause: @thread_mode = cause) if cause && !@thread_mode
      end

      # Returns once the file is complete, or cannot be.
      def close(fields)
        Native.close_output(encode("end", fields))
        return @destination.report_failure("it took nothing for #{PATIENCE.round} s") unless drained?

        error = Native.output_status[2]
        @destination.report_failure(OutputFile.cause(SystemCallError.new("", error))) if error.positive?
      end

      private

      def encode(type, fields) = JsonLine.generate(JsonLine.plain({ type:, **fields }))

      def drained?
        written = deadline = nil
        loop do
          done, _behind, _error, so_far = Native.output_status
          deadline = Clock.now + PATIENCE unless so_far == written
          written = so_far
          return done if done || Clock.now > deadline.to_f

          sleep POLL
        end
      end
    end
  end
end
