# frozen_string_literal: true

require_relative "../recorder/session"
require_relative "../values/settings"

module GvlCoz
  module Experiments
    # Records the start of a profile, before any delay. Its replay is a first answer for every target.
    class OpeningRecording
      # Enough for a replay to rank targets, if not to be sure of their gains.
      WANTED_VISITS = 300

      # More than it ever lasts, so that all of it is kept.
      KEEP = 60

      # Choosing among candidates is worth a longer look than a second opinion is.
      SECONDS_TO_CHOOSE = 1.0..3.0
      SECONDS_TO_CONFIRM = 0.0..1.5

      # Slow units need longer still, if that is a small part of a run whose length is known.
      LONGEST = 11.0
      PART_OF_RUN = 0.1

      def initialize(settings, log)
        @settings = settings
        @log = log
      end

      # Nothing comes of it while the program has a recording of its own.
      def begin(discovering:, stacks:)
        return if Native.recorder_status

        usual = discovering ? SECONDS_TO_CHOOSE : SECONDS_TO_CONFIRM
        longest = (@settings.duration.to_f * PART_OF_RUN).clamp(usual.end, discovering ? LONGEST : usual.end)
        @seconds = usual.begin..longest
        @began = Clock.now
        @visits = visits
        @session = Recorder::Session.new(Settings.new(:recording, keep: KEEP, stacks:), nil).tap(&:borrow)
      rescue Error
        nil # The experiments do not need it.
      end

      def recording? = @session&.begun? || false

      def enough?
        return true unless recording?

        elapsed = Clock.now - @began
        elapsed >= @seconds.end || (elapsed >= @seconds.begin && visits - @visits >= WANTED_VISITS)
      end

      # Ends it, and asks for a replay of these targets and of any candidates that the question finds.
      def add_to(question, targets)
        path = question.path("opening.gvlrec")
        return unless @session&.handed_over?(path)

        question.add(replay: { path:, targets:, speedups: @settings.speedups, scope: @settings.scope })
      end

      # To one worker of a server, the clients that it shares with the others look like arrivals.
      def log(replay)
        return if App.booted && replay.fetch(:predictions).any? { |prediction| prediction[:traffic] == :arrivals }

        @log.write("replay", replay)
      end

      def close = @session&.close

      private

      def visits = Native.visits.values.max.to_i
    end
  end
end
