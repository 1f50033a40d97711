# frozen_string_literal: true

require_relative "running_recording" if GvlCoz.supported?

# The recorder.
module GvlCoz
  class << self
    # Records while the block runs, and returns the Recording. Takes start_recording's keywords.
    def record(**options)
      raise ArgumentError, "GvlCoz.record needs a block; without one, use GvlCoz.start_recording" unless block_given?

      running = start_recording(**options)
      begin
        yield
      ensure
        running.finish
      end
      running.stop
    end

    # Starts recording, and returns a RunningRecording.
    # Keywords: output, warmup, duration, stacks, interval, native, buffer, keep, dump_on_wait, progress and latency.
    def start_recording(output: nil, **settings)
      Extension.require_main_ractor
      RunningRecording.start(Recorder::Settings.new(**settings), output)
    end
  end
end
