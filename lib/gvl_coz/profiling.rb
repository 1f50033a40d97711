# frozen_string_literal: true

# Loaded now, because beside a busy thread each file would cost several waits for the GVL.
require_relative "running_profile" if GvlCoz.supported?

# The live experiments.
module GvlCoz
  class << self
    # Runs experiments while the block runs, and returns the Profile. Takes start_profile's keywords.
    def profile(**options)
      raise ArgumentError, "GvlCoz.profile needs a block; without one, use GvlCoz.start_profile" unless block_given?

      running = start_profile(**options)
      begin
        yield
      ensure
        running.finish
      end
      running.stop
    end

    # Starts experiments in the background, and returns a RunningProfile.
    # Keywords: output, targets, speedups, warmup, duration, until_settled, replay, scope, native, max_delay,
    # progress and latency.
    def start_profile(output: nil, **settings)
      Extension.require_main_ractor
      RunningProfile.start(Settings.new(**settings), output)
    end
  end
end
