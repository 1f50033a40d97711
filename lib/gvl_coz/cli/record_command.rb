# frozen_string_literal: true

require_relative "console"
require_relative "launch_command"
require_relative "time_option"
require_relative "../formats/file_format"
require_relative "../results/recording"
require_relative "../values/settings"

module GvlCoz
  module CLI
    # `gvl_coz record`
    class RecordCommand < LaunchCommand
      USAGE = "gvl_coz record [-o FILE] [--warmup S] [--duration S] [--keep S] [--samply] -- COMMAND..."
      MEGABYTE = 2**20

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
          parser.on("--buffer MB", Float, "Memory for events (default: 24)") { |size| @options[:buffer] = bytes(size) }
          flight_options(parser)
          parser.on("--samply", "Also write samply's marker files, beside FILE") { @options[:samply] = true }
        end
      end

      def stack_options(parser)
        parser.on("--no-stacks", "Take no stacks or samples, which costs least") { @options[:stacks] = false }
        parser.on("--all-stacks", "Read the stack at every release, whatever it costs") { @options[:stacks] = :all }
        TimeOption.on(parser, "--interval MS", "Milliseconds between samples, from 1 (the default) to 20",
                      within: Settings::INTERVALS) { |time| @options[:interval] = time }
      end

      def flight_options(parser)
        TimeOption.on(parser, "--keep S", "Keep only the last S seconds; write them at exit",
                      within: Settings::KEEPS) { |time| @options[:keep] = time }
        TimeOption.on(parser, "--dump-on-wait MS", "With --keep, also write them after a wait this long",
                      within: Settings::DUMP_WAITS) { |time| @options[:dump_on_wait] = time }
      end

      def bytes(megabytes)
        return megabytes * MEGABYTE if Settings::BUFFERS.cover?(megabytes * MEGABYTE)

        sizes = [megabytes, *Settings::BUFFERS.minmax.map { |size| size.to_f / MEGABYTE }].map { format("%g", _1) }
        raise UsageError, "--buffer #{sizes.first} will not do: it must be from #{sizes.drop(1).join(" to ")} megabytes"
      end
    end
  end
end
