# frozen_string_literal: true

require_relative "running"
require_relative "../recorder/destination"
require_relative "../results/recording"
require_relative "../runtime/collectors"

module GvlCoz
  # A recording in progress, from GvlCoz.start_recording. There is one at a time.
  class RunningRecording < Running
    def self.finish_automatic = Collectors.finish_automatic(:recording)&.then { |lifecycle| new(lifecycle) }

    # A flight recorder's last `keep` seconds, as a Recording, and in a file if a path is given.
    def dump(path = nil)
      raise Error, "only a flight recorder dumps: start it with keep: SECONDS" unless worker.settings.keep

      destination = Recorder::Destination.create(path) if running?
      dumped = destination && @lifecycle.stopper.ran? { worker.dump(destination) }
      destination && dumped ? recording_in(destination) : raise(NotRunningError, "this recording has ended")
    end

    # The files that long waits have set off.
    def dumps = worker.dumps.dup

    private

    def worker = @lifecycle.worker
    def results = recording_in(worker.destination)

    def recording_in(destination)
      destination.set_aside
      Recording.new { destination.read }
    end
  end
end
