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

      def initialize(settings, log)
        @settings = settings
        @log = log
      end

      # Nothing comes of it while the program has a recording of its own.
      def begin(discovering:, stacks:)
        return if Native.recorder_status

        @seconds = SECONDS.fetch(discovering)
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

        predictions = predict(Replay::Engine.new([track], point, scope: @settings.scope), targets)
        log(track.visits.fetch(point), predictions)
        gains(predictions.select { |each| each.speedup == Target.ranking_speedup(@settings.speedups) })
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

      def gains(predictions)
        all = predictions.to_h { |each| [each.target.to_s, each[each.ranked_by].gain] }
        all.compact if all.any? && all.values.all?
      end
    end
  end
end
