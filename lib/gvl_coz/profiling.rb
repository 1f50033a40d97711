# frozen_string_literal: true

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
    def start_profile(targets: nil, speedups: nil, output: nil, warmup: nil, duration: nil)
      Extension.require_main_ractor
      require_relative "running_profile"
      RunningProfile.start(Settings.new(targets: targets, speedups: speedups, warmup: warmup, duration: duration),
                           output)
    end
  end
end
