# frozen_string_literal: true

module GvlCoz
  module CLI
    # `gvl_coz report`
    class ReportCommand
      USAGE = "gvl_coz report [--json] [--by METRIC] FILE..."

      def initialize(arguments)
        @json = false
        @by = nil
        @paths = parser.parse(arguments)
        raise UsageError, "report needs a profile or recording to read" if @paths.empty?
      end

      def call
        return report_on(Recording.load(*@paths)) if OutputFile::RECORDING.match?(@paths.fetch(0))

        profile = Profile.load(*@paths)
        CLI.show(@json ? JSON.generate(profile.to_h(by: @by)) : Reports::Terminal.new(profile, by: @by).to_s)
      end

      private

      def report_on(recording) = CLI.show(@json ? JSON.generate(recording.to_h) : recording.to_s)

      def parser
        CLI.option_parser(USAGE) do |parser|
          CLI.report_options(parser, json: -> { @json = true }, by: ->(metric) { @by = metric })
        end
      end
    end
  end
end
