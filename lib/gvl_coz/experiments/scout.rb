# frozen_string_literal: true

require_relative "../recorder/session"
require_relative "../recorder/settings"
require_relative "../replay/engine"

module GvlCoz
  module Experiments
    # Records the start of a profile, before any delay, and replays that: a first answer for every target.
    class Scout
      WANTED_VISITS = 300
      KEEP = 60

      # Choosing among candidates is worth a longer look than a second opinion is.
      SECONDS = { true => 1.0..3.0, false => 0.0..1.5 }.freeze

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

        usual = SECONDS.fetch(discovering)
        longest = (@settings.duration.to_f * PART_OF_RUN).clamp(usual.end, discovering ? LONGEST : usual.end)
        @seconds = usual.begin..longest
        @began = Clock.now
        @visits = visits
        @session = Recorder::Session.new(Recorder::Settings.new(keep: KEEP, stacks:), nil).tap(&:borrow)
      rescue Error
        nil # The experiments do not need it.
      end

      def enough?
        return true unless @session&.begun?

        elapsed = Clock.now - @began
        elapsed >= @seconds.end || (elapsed >= @seconds.begin && visits - @visits >= WANTED_VISITS)
      end

      # Logs its predictions, and returns each target's gain, if it could tell them all.
      def conclude(targets)
        track = @session&.to_track
        close
        point, = track&.visits&.max_by { |_point, count| count }
        return unless track && point

        engine = Replay::Engine.new([track], point, scope: @settings.scope)
        predictions = predict(engine, targets)
        log(track.visits.fetch(point), predictions)
        gains(engine, predictions.select { |each| each.speedup == Target.ranking_speedup(@settings.speedups) })
      end

      def close = @session&.close

      private

      def visits = Native.visits.values.max.to_i

      # To one worker of a server, the clients that it shares with the others look like arrivals.
      def log(visits, predictions)
        return if Servers::Serving.booted? && predictions.any? { |each| each.traffic == :arrivals }

        @log.write("replay", visits:, predictions: predictions.map(&:to_h))
      end

      def predict(engine, targets)
        targets.select { |target| engine.targets.seen?(target) }.product(@settings.speedups).map do |target, speedup|
          engine.predict(Replay::Change.new(speedup: { target => speedup }))
        end
      end

      # The GVL is no candidate, so it can do without.
      def gains(engine, predictions)
        all = predictions.to_h do |each|
          [each.target.to_s, each[each.ranked_by].gain || engine.rough_gain(each.speedups)]
        end
        all.compact if all.any? && all.except(Target::GVL).values.all?
      end
    end
  end
end
