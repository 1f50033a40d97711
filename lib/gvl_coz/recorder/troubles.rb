# frozen_string_literal: true

require_relative "../collecting/obstacles"

module GvlCoz
  module Recorder
    # What a recording lacks that was asked for: pairs of a warning's code and its message.
    module Troubles
      # Of the guesses that were checked. Each mistake ends the trust in its clue, so a few are usual.
      MOST_WRONG = 0.02
      FEWEST_WRONG = 10

      MISGUESSED = "Over #{(MOST_WRONG * 100).round}% of the stacks that the recorder guessed were wrong, so some " \
                   "calls are charged to the wrong line. Record with --all-stacks, or set GVL_COZ_ALL_STACKS=1.".freeze

      def self.for(settings, sampler_problem:, profiled:)
        stacks = sampler_problem || Platform.stack_problem if settings.stacks?
        unwinder = Native.load_unwinder if settings.native?
        _guessed, checked, wrong = Native.stack_guesses
        [(["sampling_unavailable", "The recording lacks samples: #{stacks}."] if stacks),
         (["native_unavailable", "The recording has no C functions, because #{unwinder}."] if unwinder),
         (["delays_recorded", "A profile's experiments delayed the program during this recording."] if profiled),
         misguessed(checked, wrong), Obstacles.sampler_trouble].compact
      end

      def self.misguessed(checked, wrong)
        ["stacks_misguessed", MISGUESSED] if wrong >= FEWEST_WRONG && wrong > checked * MOST_WRONG
      end

      def self.too_small(settings, from)
        "The buffer held only the last #{((Clock.nanoseconds - from) / 1e9).round(2)} s of the #{settings.keep} s " \
          "to keep. Give it more memory."
      end
    end
  end
end
