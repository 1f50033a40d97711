# frozen_string_literal: true

require_relative "console"
require_relative "focus_options"
require_relative "inputs"
require_relative "selection_options"
require_relative "time_option"
require_relative "../exports/coz"
require_relative "../formats/file_format"
require_relative "../reports/sections"
require_relative "../results/recording"
require_relative "../support/draft"

module GvlCoz
  module CLI
    # `gvl_coz export`
    class ExportCommand
      USAGE = "gvl_coz export --format coz|firefox|perfetto|pprof [--from S] [--to S] -o OUT FILE|FOLDER..."
      VIEWERS = { "firefox" => "at https://profiler.firefox.com", "perfetto" => "at https://ui.perfetto.dev",
                  "pprof" => "with `go tool pprof`, or upload it to Pyroscope or Parca" }.freeze
      NO_STACKS = "Perfetto's timeline has no stacks, so --scope changes nothing in it."

      def initialize(arguments)
        @options = {}
        @focus = {}
        @among = {}
        @paths = parser.parse(arguments)
        unless coz? || VIEWERS.key?(@options[:format])
          raise UsageError, "export needs --format firefox or perfetto for a timeline, or --format pprof or coz"
        end
        raise UsageError, "export needs -o and a file to write" unless @output
        raise UsageError, "export needs a #{"profile or " if coz?}recording to read" if @paths.empty?
        raise UsageError, "--from, --to and --force are not for --format coz" if coz? && @options.size > 1
      end

      def call = coz? ? export_curves(@output.to_s) : export_recording

      private

      def coz? = @options[:format] == "coz"

      def export_curves(path)
        raise UsageError, "Coz's format cannot be compressed: name the file *.coz" if path.end_with?(".gz")

        FileFormat.refuse_to_overwrite(path, "export")
        findings = Inputs.findings(@paths, **@among, **@focus)
        findings.fleet&.then { |fleet| CLI.say(Text.printable(fleet.sentence)) }
        Reports::Sections.warnings(findings.warnings).each { |line| CLI.say(line) }
        Draft.write(path) { |file| file << Exports::Coz.new(findings.predictions).to_s }
        CLI.say("Wrote #{Text.printable(path)}; open it with `coz plot`, and set its minimum points to 2." \
                "#{" Coz expects a name that ends in .coz." unless path.end_with?(".coz")}")
        0
      end

      def export_recording
        Extension.require_support
        recording = selected_recording
        recording.export(@output.to_s, format: @options[:format], **@options.except(:format), **@focus)
        CLI.say(NO_STACKS) if @focus[:scope] && @options[:format] == "perfetto"
        Reports::Sections.warnings(recording.warnings).each { |line| CLI.say(line) }
        CLI.say("Wrote #{Text.printable(@output.to_s)}; open it #{VIEWERS.fetch(@options[:format])}")
        0
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def selected_recording
        selection = Inputs.select(@paths, **@among)
        selection.fleet&.then { |fleet| CLI.say(Text.printable(fleet.sentence)) }
        Reports::Sections.warnings(selection.warnings).each { |line| CLI.say(line) }
        Inputs.whole_recording(selection)
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.on("--format NAME", "coz, firefox (Profiler), perfetto or pprof") { |name| @options[:format] = name }
          parser.on("-o", "--output OUT", "The file to write; compressed if it ends in .gz") { |path| @output = path }
          TimeOption.on(parser, "--from S", "Start so far into the recording") { |time| @options[:from] = time }
          TimeOption.on(parser, "--to S", "End so far into it") { |time| @options[:to] = time }
          FocusOptions.on(parser, @focus)
          SelectionOptions.on(parser, @among)
          parser.on("--force", "Write it even if it is too large for the viewers") { @options[:force] = true }
        end
      end
    end
  end
end
