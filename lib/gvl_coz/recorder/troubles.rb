# frozen_string_literal: true

require_relative "../collecting/obstacles"

module GvlCoz
  module Recorder
    # What a recording lacks that was asked for: pairs of a warning's code and its message.
    module Troubles
      def self.for(settings, sampler_problem:, profiled:)
        stacks = sampler_problem || Platform.stack_problem if settings.stacks?
        unwinder = Native.load_unwinder if settings.native?
        [(["sampling_unavailable", "The recording lacks samples: #{stacks}."] if stacks),
         (["native_unavailable", "The recording has no C functions, because #{unwinder}."] if unwinder),
         (["delays_recorded", "A profile's experiments delayed the program during this recording."] if profiled),
         Obstacles.sampler_trouble].compact
      end

      def self.too_small(settings, from)
        "The buffer held only the last #{((Clock.nanoseconds - from) / 1e9).round(2)} s of the #{settings.keep} s " \
          "to keep. Give it more memory."
      end
    end
  end
end
