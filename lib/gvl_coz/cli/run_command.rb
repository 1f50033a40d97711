# frozen_string_literal: true

require_relative "child_process"
require_relative "progress_line"
require_relative "repeats"
require_relative "../profile_file"
require_relative "../settings"

module GvlCoz
  module CLI
    # `gvl_coz run`
    class RunCommand
      USAGE = "gvl_coz run [-o FILE] [--target T]... [--speedup PERCENT]... [--warmup S] [--duration S] -- COMMAND..."

      def initialize(arguments)
        @output = Time.now.strftime("gvl_coz-%Y%m%d-%H%M%S.jsonl")
        @options = {}
        @command = parser.order(arguments)
        raise UsageError, "run needs a command, as in: gvl_coz run -- ruby app.rb" if @command.empty?

        check_repeats
        @settings = Settings.new(**@options)
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def call
        Extension.require_support
        require_relative "../run_order"
        ProfileFile.create(@output).close
        repeats = Repeats.new(@repeat || Repeats::DEFAULT, @settings, @output) if @end_to_end
        status = ProgressLine.showing(@output) { repeats ? repeats.run { |turn| launch(turn) } : launch(@settings) }
        report
        ChildProcess.exit_like(status)
      rescue ChildProcess::NotStarted => e
        discard_empty_output
        CLI.complain(e.message, e.status)
      end

      private

      def launch(settings) = ChildProcess.new(environment(settings), @command).wait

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
          parser.on("-o", "--output FILE", "Where the profile goes (default: a new name here)") do |path|
            @output = path
          end
          parser.on("--target T", "Experiment on this (default: the regions, or else what sampling finds)") do |text|
            add(:targets, text)
          end
          parser.on("--speedup PERCENT", "The part of a target's time to take away, 0 to 90 (default: 50)") do |text|
            add(:speedups, speedup(text))
          end
          timing_options(parser)
          discovery_options(parser)
        end
      end

      def timing_options(parser)
        parser.on("--until-settled", "Stop profiling once the best target is clear") { @options[:until_settled] = true }
        parser.on("--warmup S", Float, "Leave the first S seconds alone") { |time| @options[:warmup] = time }
        parser.on("--duration S", Float, "Profile for S seconds; the command goes on") do |time|
          @options[:duration] = time
        end
      end

      def discovery_options(parser)
        parser.on("--scope GLOB", "Look for targets in these files (default: your own)") { |glob| add(:scope, glob) }
        parser.on("--native", "Look for targets among C functions too") { @options[:native] = true }
        parser.on("--progress METHOD", "Each return from Worker#perform is a unit done") { |name| add(:progress, name) }
        parser.on("--latency METHOD", "Each call of Worker#perform is a unit") { |name| add(:latency, name) }
        parser.on("--end-to-end", "The whole run is the unit; the command is run repeatedly") { @end_to_end = true }
        parser.on("--repeat N", Integer, "How many runs that takes (default: 20)") { |count| @repeat = count }
      end

      def add(key, value)
        (@options[key] ||= []) << value
      end

      def speedup(text)
        return text.to_i / 100.0 if text.match?(/\A\d+%?\z/) && text.to_i <= 90

        hint = "; for #{text} of the time, write --speedup #{(text.to_f * 100).round}" if text.match?(/\A0?\.\d+\z/)
        raise UsageError, "--speedup takes a whole percentage from 0 to 90, not #{text}#{hint}"
      end

      # RUBYOPT cannot hold a path with spaces, so the folders go in RUBYLIB.
      def environment(settings)
        extension = $LOADED_FEATURES.grep(%r{/gvl_coz/gvl_coz\.\w+\z}).map { |path| File.dirname(path, 2) }
        folders = [File.expand_path("../..", __dir__.to_s), *extension, *ENV.fetch("RUBYLIB", nil)].uniq
        RunOrder.new(File.expand_path(@output), settings).to_environment.merge(
          "RUBYLIB" => folders.join(File::PATH_SEPARATOR),
          "RUBYOPT" => [*ENV.fetch("RUBYOPT", nil), "-rgvl_coz/autostart"].join(" ")
        )
      end

      def report
        if empty_output?
          discard_empty_output
          CLI.say("gvl_coz: nothing was profiled: the command ran no supported Ruby, or cleared RUBYOPT")
        else
          CLI.say("\n#{Profile.load(@output)}\nThe profile is in #{Text.printable(@output)}")
        end
      rescue Error => e
        CLI.complain(e.message, BAD_INPUT)
      end

      def empty_output? = File.file?(@output) && File.empty?(@output)

      def discard_empty_output
        File.delete(@output) if empty_output?
      end
    end
  end
end
