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
      USAGE = "gvl_coz diff [--json] [--target T [--speedup PERCENT]] [--release NAME]... BEFORE AFTER | FOLDER"

      def initialize(arguments)
        @options = {}
        @among = {}
        @releases = []
        @paths = parser.parse(arguments)
        check_paths
        raise UsageError, "--speedup needs a --target" if @options[:speedup] && !@options[:target]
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
        CLI.show(@json ? JSON.generate(report.to_h) : report.to_s)
      rescue ArgumentError => e
        raise Error, e.message
      end

      private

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
          FocusOptions.on(parser, @options)
          selection_options(parser)
          CLI.json_option(parser) { @json = true }
        end
      end
    end
  end
end
