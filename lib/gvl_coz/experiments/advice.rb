# frozen_string_literal: true

require_relative "../collecting/analyst_client"

module GvlCoz
  module Experiments
    # A profile's questions to the analyst. No experiment runs while one is open, so the analyst disturbs none.
    class Advice
      # Of the time that is left, and in seconds: a short run must not be spent waiting.
      PART_OF_TIME_LEFT = 0.25
      PATIENCE = 3.0..AnalystClient::LONGEST_WAIT

      # Without a Stopper, nothing cuts the wait short.
      def initialize(log, stopper = nil)
        @log = log
        @stopper = stopper
        @client = AnalystClient.new(stopper || Kernel)
      end

      # Yields a Question to fill. Nil once the analyst has failed, which is not tried again.
      def ask(topic, &)
        return if @failed

        seconds_left = @stopper&.seconds_left || Float::INFINITY
        @client.ask(topic, patience: (seconds_left * PART_OF_TIME_LEFT).clamp(PATIENCE), &)
      rescue AnalystClient::Unavailable => e
        @failed = true
        @log.warning("analysis_unavailable",
                     "gvl_coz could not analyse the profile while it ran (#{e.message}). From then on it chose " \
                     "targets by their time alone, replayed nothing, and could not tell when the ranking had settled.")
        nil
      end
    end
  end
end
