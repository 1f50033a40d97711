# frozen_string_literal: true

require_relative "settings"
require_relative "profile"
require_relative "output_file"
require_relative "experiments/controller"
require_relative "experiments/log"

module GvlCoz
  # A profile in progress, from GvlCoz.start_profile. There is one at a time.
  class RunningProfile
    class << self
      def start(settings, output)
        current = @current
        if current&.running?
          raise Error, "a profile is already running: stop it first" unless current.automatic?

          current.finish
        end
        launch(settings, Experiments::Log.new(file: output && OutputFile::PROFILE.create(output), keep: true))
      end

      # For `gvl_coz run`, which reads the file itself, and gives way to the program's own profile.
      def start_automatic(settings, path)
        launch(settings, Experiments::Log.new(file: OutputFile::PROFILE.append(path), keep: false))
      end

      # Nil if there was none.
      def finish_automatic
        current = @current
        current.tap(&:finish) if current&.automatic? && current.running?
      end

      private

      def launch(settings, log)
        at_exit { @current&.finish } unless @current
        @current = new(settings, log)
      end
    end

    def initialize(settings, log)
      @pid = Process.pid
      @log = log
      @controller = Experiments::Controller.new(settings, log)
    end

    def running?
      Process.pid == @pid && @controller.running?
    end

    def automatic?
      !@log.keeps_records?
    end

    # Ends the experiments and completes the file, without analysing anything.
    def finish
      @controller.stop if running?
    end

    # Ends the experiments, if they have not ended yet, and returns the Profile. Safe in a signal handler.
    def stop
      finish
      @stop ||= Profile.from_records(@log.records)
    end
  end
end
