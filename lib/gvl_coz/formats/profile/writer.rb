# frozen_string_literal: true

require_relative "../../support/files"
require_relative "../../support/guard"
require_relative "../../support/process_facts"
require_relative "../file_format"
require_relative "../json_line"

module GvlCoz
  module ProfileFile
    # One process's records, appended to a file, kept in memory, or both.
    class Writer
      # A profile that is kept in memory stops here, so that a forgotten one cannot grow without end.
      MAX_KEPT_BYTES = 32 * 1024 * 1024

      attr_reader :records

      def initialize(file:, keep:)
        @file = file
        @keep = keep
        @records = []
        @kept_bytes = 0
        @warned = []
        @run = Random.new.bytes(8).unpack1("H*")
      end

      def keeps_records?
        @keep
      end

      # Whether further records would have nowhere to go.
      def full?
        @keep ? @kept_bytes > MAX_KEPT_BYTES : @file.nil?
      end

      def header(settings)
        facts = ProcessFacts.header(FileFormat::PROFILE, Config.current.release)
        write("header", facts.merge(targets: settings.targets, speedups: settings.speedups))
      end

      def warning(code, message)
        write("warning", code:, message:) unless @warned.include?(message)
        @warned |= [message]
      end

      def write(type, fields)
        record = JsonLine.plain({ type:, run: @run }.merge(fields))
        line = JsonLine.generate(record)
        if @keep
          @records << record
          @kept_bytes += line.bytesize
        end
        append(line)
      end

      def close
        file = @file
        @file = nil
        file&.close
      rescue SystemCallError
        nil # Each write has said how it went.
      end

      private

      def append(line)
        @file&.write(line)
      rescue SystemCallError => e
        message = "stopped writing #{@file&.path}: #{Files.cause(e)}"
        close
        Guard.say(message)
        warning("write_failed", message)
      end
    end
  end
end
