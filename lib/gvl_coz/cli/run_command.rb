# frozen_string_literal: true

require_relative "console"
require_relative "launch_command"
require_relative "progress_line"
require_relative "repeats"
require_relative "../formats/file_format"
require_relative "../reports/findings"
require_relative "../results/profile"
require_relative "../values/settings"

module GvlCoz
  module CLI
    # `gvl_coz run`
    class RunCommand < LaunchCommand
      USAGE = "gvl_coz run [-o FILE] [--target T]... [--speedup PERCENT]... [--warmup S] [--duration S] -- COMMAND..."

      def initialize(arguments)
        super(arguments, "run", "jsonl")
        check_repeats
      end

      private

      def file = FileFormat::PROFILE
      def settings = Settings.new(:profile, replay: !@end_to_end, **@options)

      def summary
        findings = Reports::Findings.new(profile: Profile.load(@output))
        Reports::TextReport.new(findings).one_screen("`gvl_coz report --all` shows the rest.")
      end

      def execute
        repeats = Repeats.new(@repeat || Repeats::DEFAULT, settings, @output) if @end_to_end
        ProgressLine.showing(@output) { repeats ? repeats.run { |turn| launch(turn) } : launch(settings) }
      end

      def check_repeats
        repeat = @repeat
        raise UsageError, "--repeat goes with --end-to-end" if repeat && !@end_to_end
        raise UsageError, "--repeat needs at least #{Repeats::FEWEST} runs" if repeat && repeat < Repeats::FEWEST

        clash = (@options.keys & %i[warmup duration until_settled progress latency]).first
        return unless clash && @end_to_end

        raise UsageError,
              "--end-to-end times whole runs, so takes no --#{clash.to_s.tr("_", "-")}"
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.on("--target T", "Experiment on this (default: the regions, or else what sampling finds)") do |text|
            add(:targets, text)
          end
          parser.on("--speedup PERCENT", "The part of a target's time to take away, 0 to 90 (default: 50)") do |text|
            add(:speedups, CLI.speedup(text))
          end
          shared_options(parser)
          discovery_options(parser)
        end
      end

      def discovery_options(parser)
        parser.on("--until-settled", "Stop profiling once the best target is clear") { @options[:until_settled] = true }
        parser.on("--no-replay", "Do not record and replay the first seconds") { @options[:replay] = false }
        parser.on("--scope GLOB", "Look for targets in these files (default: your own)") { |glob| add(:scope, glob) }
        parser.on("--end-to-end", "The whole run is the unit; the command is run repeatedly") { @end_to_end = true }
        parser.on("--repeat N", Integer, "How many runs that takes (default: 20)") { |count| @repeat = count }
      end
    end
  end
end
