# frozen_string_literal: true

require_relative "../json_line"
require_relative "../process_facts"
require_relative "../scope"

module GvlCoz
  module Recorder
    # The writing of one file. The C core's thread writes the events, and the notes that this hands it:
    # the names behind their numbers, which only Ruby can tell.
    class Output
      NAME_KINDS = %w[points labels regions].freeze
      POLL = 0.005

      # How long to wait for a disk that takes nothing.
      PATIENCE = 10.0

      def initialize(destination, stream, header)
        @destination = destination
        @sent = Hash.new(0).merge!("calls" => 1)
        @threads = {}
        @warned = []
        Native.open_output(destination.file.fileno, stream, header.fetch(:from), encode("header", header))
      rescue SystemCallError, IOError => e
        raise FileError, "cannot write #{destination.path}: #{OutputFile.cause(e)}"
      ensure
        destination.close
      end

      def failed? = Native.output_status[2].positive?
      def behind? = Native.output_status[1]

      # Passes on whatever is new.
      def describe(all_threads: false)
        describe_threads(all_threads)
        describe_stacks
        NAME_KINDS.each_with_index { |kind, number| describe_names(kind, number) }
      end

      def warning(code, message)
        note("warning", code:, message:) unless @warned.include?(message)
        @warned |= [message]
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
      def note(type, fields) = Native.write_note(encode(type, fields))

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

      def describe_threads(all)
        rows = Native.recorded_threads(all).to_h { |row| [row.first, row] }
        changed = rows.values.reject { |row| @threads[row.first] == row }
        @threads = rows
        note("threads", threads: changed) if changed.any?
      end

      # Calls first: a frame always exists before a call that uses it.
      def describe_stacks
        calls = Native.calls(@sent["calls"])
        frames = Native.frames(@sent["frames"])
        note("frames", first: @sent["frames"], frames:) if frames.any?
        Native.write_calls([@sent["calls"]].pack("V") + calls) unless calls.empty?
        @sent["frames"] += frames.size
        @sent["calls"] += calls.bytesize / 12
      end

      def describe_names(kind, number)
        names, overflowed = Native.recorded_names(number, @sent[kind])
        note("names", kind:, first: @sent[kind], names:) if names.any?
        @sent[kind] += names.size
        warning("too_many_names", Experiments::Obstacles.too_many(kind)) if overflowed
      end
    end
  end
end
