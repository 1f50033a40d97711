# frozen_string_literal: true

require_relative "recording"
require_relative "recorder/destination"
require_relative "recorder/settings"
require_relative "recorder/steward"

module GvlCoz
  # A recording in progress, from GvlCoz.start_recording. There is one at a time.
  class RunningRecording
    class << self
      def start(settings, output)
        if settings.dump_on_wait && !output
          raise ArgumentError,
                "dump_on_wait: needs an output: to name its files after"
        end

        current = @current
        Recorder::Session.borrowed&.close
        current.finish if current&.automatic?
        raise Error, "a recording is already running: stop it first" if Native.recorder_status || current&.running?

        launch(settings, Recorder::Destination.create(output), automatic: false)
      end

      # For `gvl_coz record`, which reads the file itself, and gives way to the program's own recording.
      def start_automatic(settings, path)
        launch(settings, Recorder::Destination.shared(path), automatic: true)
      end

      # Nil if there was none.
      def finish_automatic
        current = @current
        current.tap(&:finish) if current&.automatic? && current.running?
      end

      private

      def launch(settings, destination, automatic:)
        at_exit { @current&.finish } unless @current
        @current = new(settings, destination, automatic)
      end
    end

    def initialize(settings, destination, automatic)
      @pid = Process.pid
      @settings = settings
      @destination = destination
      @automatic = automatic
      @steward = Recorder::Steward.new(settings, destination)
    end

    def running? = Process.pid == @pid && @steward.running?
    def automatic? = @automatic

    # A flight recorder's last `keep` seconds, as a Recording, and in a file if a path is given.
    def dump(path = nil)
      raise Error, "only a flight recorder dumps: start it with keep: SECONDS" unless @settings.keep
      raise NotRunningError, "this recording has ended" unless running?

      Recorder::Destination.create(path).tap { |destination| @steward.dump(destination) }.to_recording
    end

    # The files that long waits have set off.
    def dumps = @steward.dumps.dup

    # Ends the recording and completes the file, without reading it.
    def finish
      @steward.stop if running?
    end

    # Ends the recording, if it has not ended yet, and returns it. Safe in a signal handler.
    def stop
      finish
      @stop ||= @destination.to_recording
    end
  end
end
