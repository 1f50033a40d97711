# frozen_string_literal: true

require_relative "console"
require_relative "launch_command"
require_relative "../formats/file_format"
require_relative "../results/recording"
require_relative "../values/settings"

module GvlCoz
  module CLI
    # `gvl_coz record`
    class RecordCommand < LaunchCommand
      USAGE = "gvl_coz record [-o FILE] [--warmup S] [--duration S] [--keep S] [--samply] -- COMMAND..."

      def initialize(arguments)
        super(arguments, "record", "gvlrec")
      end

      private

      def file = FileFormat::RECORDING
      def settings = Settings.new(:recording, **@options)
      def execute = launch(settings)

      def summary
        recording = Recording.load(@output)
        "#{recording}#{"\n`gvl_coz whatif` says what would help.\n" if recording.points.any?}"
      end

      def nothing_written
        causes = ["ran no supported Ruby", "cleared RUBYOPT", *("ended during the warm-up" if @options[:warmup]),
                  *("was killed before it could dump" if @options[:keep])]
        "nothing was recorded: the command #{causes.join(", or ")}"
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          shared_options(parser)
          stack_options(parser)
          parser.on("--buffer MB", Float, "Memory for events (default: 24)") do |size|
            @options[:buffer] = size * (2**20)
          end
          parser.on("--keep S", Float, "Keep only the last S seconds; write them at exit") do |time|
            @options[:keep] = time
          end
          parser.on("--dump-on-wait MS", Float, "With --keep, also write them after a wait this long") do |time|
            @options[:dump_on_wait] = time / 1000
          end
          parser.on("--samply", "Also write samply's marker files, beside FILE") { @options[:samply] = true }
        end
      end

      def stack_options(parser)
        parser.on("--no-stacks", "Take no stacks or samples, which costs least") { @options[:stacks] = false }
        parser.on("--interval MS", Float, "Time between samples, from 1 (the default) to 20") do |time|
          @options[:interval] = time / 1000
        end
      end
    end
  end
end
