# frozen_string_literal: true

require_relative "json_line"
require_relative "../profile_file"

module GvlCoz
  module Experiments
    # One process's records, appended to a file, kept in memory, or both.
    class Log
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
        write("header", format: ProfileFile::FORMAT, version: ProfileFile::VERSION, gem: VERSION, ruby: RUBY_VERSION,
                        yjit: yjit?, timeslice:, host: Native.hostname, pid: Process.pid,
                        monotonic: Clock.now, wall: Time.now.to_f,
                        targets: settings.targets, speedups: settings.speedups)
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
      rescue SystemCallError, IOError
        nil # The program closed it for us.
      end

      private

      def append(line)
        @file&.write(line)
      rescue SystemCallError, IOError => e
        message = "stopped writing #{@file&.path}: #{ProfileFile.cause(e)}"
        close
        warn "gvl_coz: #{message}"
        warning("write_failed", message)
      end

      def yjit?
        defined?(RubyVM::YJIT) ? RubyVM::YJIT.enabled? : false
      end

      def timeslice
        milliseconds = RUBY_VERSION.start_with?("3.3.") ? 0 : ENV.fetch("RUBY_THREAD_TIMESLICE", "").to_i
        milliseconds.positive? ? [milliseconds, 10].max / 1000.0 : 0.1
      end
    end
  end
end
