# frozen_string_literal: true

require_relative "../support/extension"
require_relative "../support/parts" if GvlCoz.supported?

# Live experiments, and the recorder.
module GvlCoz
  class << self
    # Runs experiments while the block runs, and returns the Profile. Takes start_profile's keywords.
    def profile(**options, &block)
      raise ArgumentError, "GvlCoz.profile needs a block; without one, use GvlCoz.start_profile" unless block

      collect(start_profile(**options), &block)
    end

    # Starts experiments in the background, and returns a RunningProfile.
    # Keywords: output, targets, speedups, warmup, duration, until_settled, replay, scope, native, max_delay,
    # progress and latency.
    def start_profile(output: nil, **settings)
      Extension.require_main_ractor
      Parts.load("values/settings")
      Parts.load("api/running_profile")
      RunningProfile.start(Settings.new(:profile, **settings), output)
    end

    # Records while the block runs, and returns the Recording. Takes start_recording's keywords.
    def record(**options, &block)
      raise ArgumentError, "GvlCoz.record needs a block; without one, use GvlCoz.start_recording" unless block

      collect(start_recording(**options), &block)
    end

    # Starts recording, and returns a RunningRecording.
    # Keywords: output, warmup, duration, stacks, interval, native, buffer, keep, dump_on_wait, progress and latency.
    def start_recording(output: nil, **settings)
      Extension.require_main_ractor
      Parts.load("values/settings")
      Parts.load("api/running_recording")
      RunningRecording.start(Settings.new(:recording, **settings), output)
    end

    private

    def collect(running)
      begin
        yield
      ensure
        running.finish
      end
      running.stop
    end
  end
end
