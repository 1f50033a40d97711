# frozen_string_literal: true

require_relative "child_process"
require_relative "progress_line"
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

        @settings = Settings.new(**@options)
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def call
        Extension.require_support
        require_relative "../run_order"
        ProfileFile.create(@output).close
        child = ChildProcess.new(environment, @command)
        status = ProgressLine.showing(@output) { child.wait }
        report
        ChildProcess.exit_like(status)
      rescue ChildProcess::NotStarted => e
        discard_empty_output
        CLI.complain(e.message, e.status)
      end

      private

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.on("-o", "--output FILE", "Where the profile goes (default: a new name here)") do |path|
            @output = path
          end
          parser.on("--target T", "Experiment on region:NAME (default: every region)") { |text| add(:targets, text) }
          parser.on("--speedup PERCENT", "The part of a target's time to take away, 0 to 90 (default: 50)") do |text|
            add(:speedups, speedup(text))
          end
          parser.on("--warmup S", Float, "Leave the first S seconds alone") { |time| @options[:warmup] = time }
          parser.on("--duration S", Float, "Profile for S seconds; the command goes on") do |time|
            @options[:duration] = time
          end
        end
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
      def environment
        extension = $LOADED_FEATURES.grep(%r{/gvl_coz/gvl_coz\.\w+\z}).map { |path| File.dirname(path, 2) }
        folders = [File.expand_path("../..", __dir__.to_s), *extension, *ENV.fetch("RUBYLIB", nil)].uniq
        RunOrder.new(File.expand_path(@output), @settings).to_environment.merge(
          "RUBYLIB" => folders.join(File::PATH_SEPARATOR),
          "RUBYOPT" => [*ENV.fetch("RUBYOPT", nil), "-rgvl_coz/autostart"].join(" ")
        )
      end

      def report
        if empty_output?
          discard_empty_output
          CLI.say("gvl_coz: nothing was profiled: the command ran no supported Ruby, or cleared RUBYOPT")
        else
          CLI.say("\n#{ReportCommand.text(Profile.load(@output))}\nThe profile is in #{Text.printable(@output)}")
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
