# frozen_string_literal: true

require_relative "console"
require_relative "focus_options"
require_relative "inputs"
require_relative "selection"
require_relative "selection_options"
require_relative "../diff/report"
require_relative "../stacks/target"

module GvlCoz
  module CLI
    # `gvl_coz diff`
    class DiffCommand
      USAGE = "gvl_coz diff [--json | --markdown] [--fail-above PERCENT] [--target T] BEFORE AFTER | FOLDER"
      REGRESSED = 3
      MOST_THRESHOLD = 1000

      def initialize(arguments)
        @options = {}
        @among = {}
        @releases = []
        @paths = parser.parse(arguments)
        check_paths
        raise UsageError, "--speedup needs a --target" if @options[:speedup] && !@options[:target]
        raise UsageError, "diff takes --json or --markdown, not both" if @json && @markdown
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def call
        sides = selections
        Inputs.compile_for(sides.flat_map(&:paths))
        before, after = sides.map { |selection| Inputs.load(selection) } #: untyped
        unless before.instance_of?(after.class)
          raise Error, "diff compares two profiles or two recordings, not one of each, since they measure differently"
        end

        report = Diff::Report.new(before, after, sources: sides.map { source(_1) }, **@options)
        show(render(report))
        @options[:threshold] ? status(report.gate) : 0
      rescue ArgumentError => e
        raise Error, e.message
      end

      private

      def render(report)
        return JSON.generate(report.to_h) if @json

        @markdown ? report.to_markdown : report.to_s
      end

      def show(text)
        CLI.show(text)
      rescue Errno::EPIPE
        nil # A reader that has gone, such as `head`, must not turn a regression into a pass.
      end

      def status(gate)
        return 0 if gate.verdict == :passed

        headline = Reports::GateWords.new(gate) { |name| name }.headline
        CLI.complain(headline, gate.verdict == :regressed ? REGRESSED : BAD_INPUT)
      end

      def threshold(text)
        return text.to_f / 100 if text.match?(/\A\d+%?\z/) && text.to_i <= MOST_THRESHOLD

        hint = "; for that fraction, write #{(text.to_f * 100).round}" if text.match?(/\A0?\.\d+\z/)
        raise UsageError, "--fail-above takes a whole percentage from 0 to #{MOST_THRESHOLD}, not #{text}#{hint}"
      end

      def gate_options(parser)
        parser.on("--fail-above PERCENT", "Exit with 3 if an endpoint or job has surely regressed by more") do |text|
          @options[:threshold] = threshold(text)
        end
        parser.on("--markdown", "Print the regressions as a comment for a pull request") { @markdown = true }
      end

      def check_paths
        unless @paths.size == 2 || (@paths.one? && File.directory?(@paths.fetch(0)))
          raise UsageError, "diff needs two files or folders: from before a change, and from after it. Or give it " \
                            "one folder that has two releases"
        end
        raise UsageError, "diff takes --release twice at most: for before, and for after" if @releases.size > 2
      end

      # In one folder, the release before is by default the one that ran before the other.
      def selections
        indexes = @paths.map { |path| Selection.index([path]) }
        earlier = indexes.one? && @releases.size < 2
        [Selection.new(indexes.fetch(0), **@among, release: @releases.first, earlier:),
         Selection.new(indexes.fetch(-1), **@among, release: @releases.last)]
      end

      # Both releases of one folder are in use.
      def source(selection)
        warnings = selection.warnings
        warnings = warnings.reject { |warning| warning.code == "several_releases" } if @paths.one?
        Diff::Report::Source.new(selection.release, selection.fleet, warnings)
      end

      def selection_options(parser)
        SelectionOptions.since_on(parser, @among)
        parser.on("--release NAME", "Once for the later release; twice for the earlier and then the later") do |name|
          @releases << SelectionOptions.release(name)
        end
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.separator("Both are profiles, or both recordings, made under the same load.")
          parser.on("--target T", "What you made faster (default: judged from the files)") do |text|
            @options[:target] = Text.valid(Target.spelling(text))
          end
          parser.on("--speedup PERCENT", "By how much (default: as its time in each unit fell)") do |text|
            @options[:speedup] = CLI.speedup(text)
          end
          gate_options(parser)
          FocusOptions.on(parser, @options)
          selection_options(parser)
          CLI.json_option(parser) { @json = true }
        end
      end
    end
  end
end
