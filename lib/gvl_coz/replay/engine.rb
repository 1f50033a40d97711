# frozen_string_literal: true

require_relative "change"
require_relative "predictor"
require_relative "process_model"
require_relative "targets"
require_relative "../stacks/target"
require_relative "../support/checks"
require_relative "../values/blame"
require_relative "../values/prediction"
require_relative "../values/rows"

module GvlCoz
  module Replay
    # Puts questions to the predictor for one point, under one assumption about its traffic.
    class Engine
      # Each takes a replay, so they are further apart where one thread more matters less.
      THREAD_COUNTS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32].freeze

      # Tried only while the last doubling still gained this much.
      MORE_THREADS = [48, 64, 96, 128].freeze
      STILL_GAINING = 1.05

      attr_reader :targets

      def initialize(tracks, point, traffic: nil, scope: nil)
        unless ProcessModel::OVERRIDES.key?(traffic)
          raise ArgumentError, "traffic is :closed or :arrivals, not #{traffic.inspect}"
        end

        @labels = tracks.flat_map { |track| track.names("labels") }.compact.uniq
        @predictor = Predictor.new(tracks, point, traffic:, scope:)
        @targets = Targets.new(@predictor.fleet)
      end

      def fleet = @predictor.fleet
      def usual_metric = @predictor.arrival_limited? ? :p95 : :throughput

      def predict(change, label: nil, seed: 0)
        targets.check(change)
        label &&= Text.valid(label.to_s)
        ([*label, *change.isolate] - [Blame::OTHER]).each { |name| Checks.known(name, @labels, "label", "recording") }
        prediction = @predictor.predict(change, label:, seed: Checks.seed(seed))
        hidden = change.speedups.keys.filter_map { |target| targets.stand_in(target) }
        return prediction if hidden.empty?

        prediction.noting("The JIT hides the line, so this is for all of #{hidden.join(", ")}.")
      end

      # Yields after each replay, with how many there are.
      def ranking(by: nil, label: nil, seed: 0)
        label &&= Text.valid(label.to_s)
        metric = Checks.known((by || (label ? :mean : usual_metric)).to_sym, Prediction::METRICS, "metric", "recording")
        all = targets.for(label).select { |target| Target.new(target).valid? }
        predictions = all.map do |target|
          predict(Change.new(speedup: { target => Target::USUAL_SPEEDUP }), label:, seed:).tap do
            yield all.size if block_given?
          end
        end
        predictions.sort_by { |prediction| order(prediction, metric) }.map do |prediction|
          target = prediction.target
          RankRow.new(target, @predictor.point, metric, targets.share(target, label), prediction[metric].gain)
        end
      end

      # A prediction for each count that is worth trying.
      def thread_counts(seed: 0)
        return [predict(Change.new(threads: 2), seed:)] if fleet.forking.any? # Its reason is the advice.

        recorded = fleet.models.first(1).map { |model| model[:workers] }
        counts = (THREAD_COUNTS | recorded.grep(1..Native::Model::MAX_WORKERS)).sort
        predictions = counts.map { |threads| predict(Change.new(threads:), seed:) }
        MORE_THREADS.select { |threads| threads > counts.fetch(-1) }.each do |threads|
          predictions << predict(Change.new(threads:), seed:) if gaining?(predictions)
        end
        predictions
      end

      def rough_gain(speedup) = @predictor.rough_gain(Change.new(speedup:))

      # The working threads' time in it, without their waits for the GVL.
      def seconds_per_unit(target, label = nil)
        return unless targets.seen?(target)
        return targets.seconds_in(target, label) / [units_with(label), 1].max if label

        targets.share(target) * Float(fleet.total(:work) / fleet.total(:visits))
      end

      private

      def units_with(label)
        (@units ||= {})[label] ||= fleet.models.sum do |model|
          track = model.track
          wanted = [track.number_of("points", fleet.point), track.number_of("labels", label)]
          track.timeline.to_enum(:each_unit, track.start, track.finish).count { |*unit| unit.values_at(3, 4) == wanted }
        end
      end

      # Where arrivals leave nothing else to gain, capacity decides.
      def order(prediction, metric)
        gains = [prediction[metric].gain, prediction.capacity&.gain, targets.share(prediction.target, prediction.label)]
        [*gains.map { |gain| gain ? -gain : Float::INFINITY }, prediction.target]
      end

      def gaining?(predictions)
        before, last = predictions.last(2).map { |prediction| prediction.throughput.change }
        !before.nil? && !last.nil? && 1 + last > (1 + before) * STILL_GAINING
      end
    end
  end
end
