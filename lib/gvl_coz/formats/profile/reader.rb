# frozen_string_literal: true

require_relative "records"
require_relative "run"
require_relative "../../stacks/target"
require_relative "../file_format"
require_relative "../file_runs"
require_relative "../input_file"

module GvlCoz
  module ProfileFile
    # Reads profile files into runs, one for each process that wrote to them.
    class Reader
      # Far more than any record. A file with no line ends is read in pieces of this size, and not all at once.
      MAX_LINE_BYTES = 32 * 1024 * 1024

      BYTE_ORDER_MARK = "\xEF\xBB\xBF".b.freeze
      RECORD_START = /(?=\{"type":")/n

      def initialize
        @runs = {}
        @files = []
        @warnings = []
      end

      def runs = @runs.values

      def warnings
        parts = @files.map { |path, run| FileRuns::Part.new(path, run.began, run.began + run.duration) }
        found = FileRuns.new(parts)
        return @warnings unless found.several?

        advice = "That narrows the intervals, and is right only for the same code under the same load."
        [found.pooled(advice), *@warnings]
      end

      def read_file(path)
        @path = path
        require "json" # Not before: the program's Gemfile may yet choose its version.
        InputFile.open(path, @warnings) { |file, name| read_lines(lines_of(file), name) }
      end

      # Adds a record, unless it is damaged.
      def accept?(record)
        return false unless record && Records.sound?(record) && target_spelt?(record)
        return true unless Records::SHAPES.key?(record["type"])

        begin_run(record) if record["type"] == "header"
        run = @runs[record["run"]]
        run&.add(record)
        !run.nil?
      end

      private

      def begin_run(header) = @files << [@path.to_s, @runs[header["run"]] ||= Run.new(header)]

      def target_spelt?(record)
        target = record["target"] if record["type"] == "experiment"
        return record["kind"] != "target" if target.nil?

        Target.new(target).valid? && Target.spelling(target) == target
      end

      # Windows PowerShell saves text as UTF-16.
      def lines_of(file)
        found = file.set_encoding_by_bom&.name.to_s
        found.start_with?("UTF-16") ? file.set_encoding(found, "UTF-8", invalid: :replace) : file.binmode
        file.each_line("\n", MAX_LINE_BYTES)
      end

      def read_lines(lines, name)
        last = nil
        damaged = []
        lines.each_with_index do |line, index|
          each_record(line.b) do |record, text|
            check_format(record, text, name) if last.nil? || record&.fetch("type", nil) == "header"
            last = index + 1
            damaged << last unless accept?(record) || damaged.last == last
          end
        end
        report_damage(name, damaged, last)
      end

      # A line holds several where a file with no final newline had another appended to it.
      def each_record(line)
        text = trim(line)
        return if text.empty?

        record = parse(text)
        return yield record, text if record

        text.split(RECORD_START) do |part|
          trimmed = trim(part)
          yield parse(trimmed), trimmed unless trimmed.empty?
        end
      end

      def trim(text) = text.delete_prefix(BYTE_ORDER_MARK).delete_suffix(BYTE_ORDER_MARK).strip

      def parse(text)
        record = JSON.parse(Text.valid(text))
        record if record.is_a?(Hash)
      rescue JSON::ParserError
        nil
      end

      def check_format(record, text, name)
        format = record&.fetch("format", nil)
        if format == FileFormat::PROFILE.format
          return FileFormat::PROFILE.check_version(record&.fetch("version", nil), name)
        end
        raise FileError, "#{name} is cut off inside its first record" if !record && text.start_with?('{"type":"h')

        hint = ": it is a report" if format == "gvl_coz.report"
        hint = ": it is a recording" if text.start_with?(FileFormat::RECORDING.format)
        raise FileError, "#{name} is not a gvl_coz profile#{hint}"
      end

      def report_damage(name, damaged, last)
        raise FileError, "#{name} is empty: the program wrote no profile" unless last
        raise FileError, "#{name} is damaged: none of its records can be read" if @runs.empty?

        if damaged.last == last
          @warnings << ["cut_off",
                        "#{name} ends in the middle of a record (line #{damaged.pop}); all before it was read."]
        end
        return if damaged.empty?

        @warnings << ["damaged_records", "#{name} has #{Text.count(damaged.size, "unreadable line")}, from line " \
                                         "#{damaged.first}; they were skipped."]
      end
    end
  end
end
