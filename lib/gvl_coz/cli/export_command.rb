# frozen_string_literal: true

module GvlCoz
  module CLI
    # `gvl_coz export`
    class ExportCommand
      USAGE = "gvl_coz export --format firefox|perfetto [--from S] [--to S] -o OUT FILE..."
      VIEWERS = { "firefox" => "https://profiler.firefox.com", "perfetto" => "https://ui.perfetto.dev" }.freeze

      def initialize(arguments)
        @options = {}
        @paths = parser.parse(arguments)
        raise UsageError, "export needs --format #{VIEWERS.keys.join(" or ")}" unless VIEWERS.key?(@options[:format])
        raise UsageError, "export needs -o and a file to write" unless @output
        raise UsageError, "export needs a recording to read" if @paths.empty?
      end

      def call
        Extension.require_support
        recording = Recording.load(*@paths)
        recording.export(@output.to_s, format: @options[:format], **@options.except(:format))
        Reports::Sections.warnings(recording.warnings).each { |line| CLI.say(line) }
        CLI.say("Wrote #{Text.printable(@output.to_s)}; open it at #{VIEWERS.fetch(@options[:format])}")
        0
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      private

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.on("--format NAME", "firefox (Firefox Profiler) or perfetto") { |name| @options[:format] = name }
          parser.on("-o", "--output OUT", "The file to write; compressed if it ends in .gz") { |path| @output = path }
          parser.on("--from S", Float, "Start so many seconds into the recording") { |time| @options[:from] = time }
          parser.on("--to S", Float, "End so many seconds into it") { |time| @options[:to] = time }
          parser.on("--force", "Write it even if it is too large for the viewers") { @options[:force] = true }
        end
      end
    end
  end
end
