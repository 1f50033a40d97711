# frozen_string_literal: true

require_relative "child_process"
require_relative "console"
require_relative "notifications"
require_relative "time_option"
require_relative "witness"
require_relative "../analyst/server"
require_relative "../formats/run_order"

module GvlCoz
  module CLI
    # What `run` and `record` share: each starts a command with gvl_coz inside it, and reports on the file.
    # A subclass has `file`, `parser`, `settings`, `execute` and `summary`.
    class LaunchCommand
      NO_TIME = "--duration 0 would measure nothing: give a time such as 90s, " \
                "or leave it out to go on until the command ends"

      def initialize(arguments, name, extension)
        @output = Time.now.strftime("gvl_coz-%Y%m%d-%H%M%S.#{extension}")
        @options = {}
        @command = parser.order(arguments)
        raise UsageError, "#{name} needs a command, as in: gvl_coz #{name} -- ruby app.rb" if @command.empty?

        settings
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def call
        Extension.require_support
        file.create(@output).close
        status = attended { execute }
        report
        ChildProcess.exit_like(status)
      rescue ChildProcess::NotStarted => e
        discard_empty_output
        CLI.complain(e.message, e.status)
      end

      private

      # The witness is forked first, so that it holds nothing of the others'.
      def attended
        Witness.open(ChildProcess::FORWARDED) do |witness|
          @witness = witness
          Analyst::Server.open do |folder|
            @questions = folder
            yield
          end
        end
      end

      def launch(settings)
        Notifications.relay { |more| ChildProcess.new(environment(settings).merge(more), @command, @witness).run }
      end

      def shared_options(parser)
        parser.on("-o", "--output FILE", "Where the #{file.noun} goes (default: a new name here)") do |path|
          @output = path
        end
        time_options(parser)
        parser.on("--native", "Take C functions' stacks too") { @options[:native] = true }
        parser.on("--progress METHOD", "Count each return from a method, such as Worker#perform") do |name|
          add(:progress, name)
        end
        parser.on("--latency METHOD", "Count and time each call of a method") { |name| add(:latency, name) }
      end

      def time_options(parser)
        TimeOption.on(parser, "--warmup S", "Leave the first S seconds alone") { |time| @options[:warmup] = time }
        TimeOption.on(parser, "--duration S", "Stop after this long (90s, 2m, 1h); the command goes on") do |time|
          raise UsageError, NO_TIME if time.zero?

          @options[:duration] = time
        end
      end

      def add(key, value)
        (@options[key] ||= []) << value
      end

      # RUBYOPT cannot hold a path with spaces, so the folders go in RUBYLIB.
      def environment(settings)
        folders = [*Extension.load_path, *ENV.fetch("RUBYLIB", nil)].uniq
        RunOrder.new(File.expand_path(@output), settings, @questions).to_environment.merge(
          "RUBYLIB" => folders.join(File::PATH_SEPARATOR),
          "RUBYOPT" => [*ENV.fetch("RUBYOPT", nil), "-rgvl_coz/autostart"].join(" ")
        )
      end

      def report
        if empty_output?
          discard_empty_output
          CLI.say("gvl_coz: #{nothing_written}")
        else
          CLI.say("\n#{summary}\nThe #{file.noun} is in #{Text.printable(@output)}")
        end
      rescue Error => e
        CLI.complain(e.message, BAD_INPUT)
      end

      def nothing_written = "nothing was profiled: the command ran no supported Ruby, or cleared RUBYOPT"
      def empty_output? = File.file?(@output) && File.empty?(@output)

      def discard_empty_output
        File.delete(@output) if empty_output?
      end
    end
  end
end
