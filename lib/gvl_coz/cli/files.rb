# frozen_string_literal: true

require_relative "progress_line"
require_relative "../output_file"

module GvlCoz
  module CLI
    # What the commands that turn profiles and recordings into another file share.
    module Files
      # In bytes. The analysis of a long profile is mostly tight loops.
      WORTH_COMPILING = 4 << 20

      def self.findings(paths, by: nil)
        RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable) && paths.sum { File.size?(_1).to_i } > WORTH_COMPILING
        require_relative "../recording"
        require_relative "../reports/findings"
        ProgressLine.painting do |line|
          line&.paint("gvl_coz: reading")
          Reports::Findings.load(paths, by:) { |text| line&.paint("gvl_coz: #{text}") }
        end
      end

      # Before the work: `--html app.jsonl app.gvlrec` is an easy slip.
      def self.check_output(path, noun)
        kept = [OutputFile::RECORDING, OutputFile::PROFILE].find { |kind| kind.match?(path) }
        raise FileError, "#{path} is a #{kept.noun}, which the #{noun} would overwrite: choose another name" if kept
      end

      def self.write(path, text)
        File.binwrite(path, text)
      rescue SystemCallError => e
        raise FileError, "cannot write #{path}: #{OutputFile.cause(e)}"
      end
    end
  end
end
