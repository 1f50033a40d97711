# frozen_string_literal: true

require_relative "console"
require_relative "focus_options"
require_relative "inputs"
require_relative "../diff/report"
require_relative "../stacks/target"

module GvlCoz
  module CLI
    # `gvl_coz diff`
    class DiffCommand
      USAGE = "gvl_coz diff [--json] [--target T [--speedup PERCENT]] BEFORE AFTER"

      def initialize(arguments)
        @options = {}
        @paths = parser.parse(arguments)
        raise UsageError, "diff needs two files: from before a change, and from after it" unless @paths.size == 2
        raise UsageError, "--speedup needs a --target" if @options[:speedup] && !@options[:target]
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def call
        before, after = @paths.map { |path| Inputs.load(path) } #: untyped
        unless before.instance_of?(after.class)
          raise Error, "diff compares two profiles or two recordings, not one of each, since they measure differently"
        end

        report = Diff::Report.new(before, after, **@options)
        CLI.show(@json ? JSON.generate(report.to_h) : report.to_s)
      rescue ArgumentError => e
        raise Error, e.message
      end

      private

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
          CLI.json_option(parser) { @json = true }
        end
      end
    end
  end
end
