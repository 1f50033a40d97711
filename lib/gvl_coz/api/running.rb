# frozen_string_literal: true

require_relative "../runtime/collectors"

module GvlCoz
  # What a profile and a recording in progress share. A subclass has `results`. The class methods that end
  # in `_automatic` have no caller here, and stay because they were released.
  class Running
    def self.start(settings, output) = new(Collectors.start(settings, output))
    def self.start_automatic(settings, path) = new(Collectors.start_automatic(settings, path))

    def initialize(lifecycle)
      @lifecycle = lifecycle
    end

    def running? = @lifecycle.running?
    def automatic? = @lifecycle.automatic?

    # Ends it and completes the file, without reading anything.
    def finish = @lifecycle.finish

    # Ends it, if it has not ended yet, and returns the Profile or the Recording. Safe in a signal handler.
    def stop
      finish
      @stop ||= results
    end
  end
  private_constant :Running
end
