# frozen_string_literal: true

require_relative "change"
require_relative "cores"
require_relative "doubts"
require_relative "forking"
require_relative "process_model"
require_relative "scale"
require_relative "../analysis/interval"
require_relative "../values/prediction"

module GvlCoz
  module Replay
    # The processes that finished units at one point, replayed and compared as one.
    class Fleet
      # The replay could not go on, or its answer hangs on something that was not recorded.
      class Unanswerable < Error
        # The least and the most by which throughput might change, or nil.
        attr_reader :bounds

        def initialize(message, bounds = nil)
          super(message)
          @bounds = bounds
        end
      end

      # `tracks` have units at the point. `measured` has a model of each, and `models` those with enough to replay.
      attr_reader :point, :tracks, :measured, :models, :forking

      # Of the whole fleet, where the tracks are a few segments that stand for it. Otherwise nil.
      attr_reader :census

      # For each metric that has enough units: its ratio to the baseline's, or with none its value. `unseen` are
      # logarithms to add.
      def self.intervals(outcome, baseline, seed, unseen = {})
        reach = Analysis::Interval.student(Native::Outcome::BATCHES - 1)
        Prediction::METRICS.zip(outcome.compare(baseline, seed)).to_h.compact.to_h do |metric, (centre, deviation)|
          [metric, Analysis::Interval.new(centre + unseen.fetch(metric, 0.0), deviation * reach)]
        end
      end

      def initialize(tracks, point, traffic:, scope:)
        @point = point
        @forking = Forking.new(tracks, point)
        @tracks = forking.tracks
        @census = tracks.first&.census&.[](point)
        @measured = @tracks.map { |track| ProcessModel.new(track, point, traffic, scope) }.sort_by { -_1[:visits] }
        @models = @measured.select { |model| model[:jobs] >= Native::Model::FEWEST_JOBS }
        @baselines = {}
        @shares = {}
        @shared_loop = find_shared_loop(traffic, scope) unless census
      end

      def total(fact) = models.map { |model| model[fact] }.sum
      def busiest = @shared_loop || models.fetch(census ? models.size / 2 : 0)
      def traffic = (busiest.traffic if models.any?)
      def clients = @shared_loop&.[](:clients) || (total(:clients) * represented).round
      def most(fact) = models.max_by(1) { |model| model[fact] }.fetch(0)
      def processes = @processes ||= census&.whole_processes || Cores.side_by_side(models.map(&:track))
      def cores = @cores ||= Cores.new(self)

      # What the jobs would take with nothing in their way.
      def own_time = models.map { |model| model[:job_lengths].first * model[:jobs] }.sum(1e-9)

      # Of the working threads' time.
      def share(target)
        @shares[target] ||= models.map { |model| model.time_in(target) }.sum(0.0) / [total(:work), 1e-9].max
      end

      # As they were recorded.
      def settings
        { threads: busiest[:workers], processes:, cores: cores.count, timeslice: busiest.track.fact("timeslice"),
          load: 1 }
      end

      # For each metric: what one process really did, on average.
      def recorded(label)
        outcome = Native::Outcome.new
        models.each { |model| model.add_recorded(outcome, label) }
        by_metric(outcome.values)
      end

      # The same, replayed with nothing changed.
      def replayed(label, backlog: false)
        values = by_metric(baseline(!@shared_loop.nil?, label:, backlog:, recorded: true).values)
        values[:throughput] /= processes if @shared_loop && values.key?(:throughput)
        values
      end

      # For each metric that has enough units: its change, as an Interval.
      def compare(change, label:, seed:, backlog: false)
        usual = intervals(change, seed, { label:, backlog: })
        forking.held_back(change, usual[:throughput], processes)&.then { |reason| raise Unanswerable, reason }
        doubts = Doubts.new(self)
        others = doubts.about(change).to_h do |doubt|
          [doubt, intervals(change, seed, { label:, backlog:, **doubt.both }, doubt.changed)]
        end
        refuse_if_apart(usual[:throughput], others.transform_values { |other| other[:throughput] })
        quick = doubts.quick_replies(change)&.then do |variant|
          intervals(change, seed, { label:, backlog:, **variant })
        end
        usual.to_h do |metric, interval|
          [metric, widen(interval, others.values.filter_map { |other| other[metric] }, quick.to_h[metric])]
        end
      end

      # How many times the throughput the change would give if there were always another unit at hand.
      def room_beyond_clients(change)
        capped, free = [false, true].map { |backlog| run(change, together?(change), backlog:).values.first }
        return 1.0 unless capped && free

        free / capped
      end

      # An Outcome of so many of the processes that the change asks for, with their share of its cores. The
      # variant may name the `chosen` models, each of which then stands for them in turn.
      def replay_some(change, count, **variant)
        all = change.processes.to_i
        run(change, true, scale: Scale.new(all, all.fdiv(count)), **variant)
      end

      private

      # Clients who take whichever worker answers look like arrivals to each one. Only all together show the loop.
      def find_shared_loop(traffic, scope)
        return if models.size < 2 || processes < models.size || models.all? { |model| model.traffic == :backlog }
        return if models.uniq { |model| [model.track.host, model.track.fact("clock")] }.size > 1

        whole = ProcessModel.new(models.fetch(0).track, point, traffic, scope, models.drop(1))
        whole if whole.traffic == :clients
      end

      # The processes that each model stands for.
      def represented = census ? processes.fdiv(models.size) : 1

      def by_metric(values) = Prediction::METRICS.zip(values).to_h.compact
      def together?(change) = [change.processes, change.cores, @shared_loop].any?

      def scale_of(change) = Scale.new(change.processes || processes, census&.hosts || 1.0)

      def widen(interval, opposites, far_end)
        wider = opposites.reduce(interval) { |so_far, other| so_far.widen(interval.distance(other)) }
        far_end ? wider.widen_towards(far_end) : wider
      end

      def refuse_if_apart(usual, others)
        return unless usual

        doubts = others.compact.select { |doubt, other| usual.distance(other) > doubt.tolerance }.keys
        return if doubts.empty?

        ends = [usual, *others.values.compact]
        bounds = [ends.map(&:low).min, ends.map(&:high).max] #: [Float, Float]
        raise Unanswerable.new(doubts.fetch(0).reason, bounds)
      end

      def intervals(change, seed, variant, only_changed = {})
        together = together?(change)
        changed = run(change, together, **variant, **only_changed)
        unseen = { throughput: together ? Math.log(scale_of(change).factor / scale_of(Change.new).factor) : 0.0 }
        Fleet.intervals(changed, baseline(together, **variant), seed, unseen)
      end

      def baseline(together, **variant) = @baselines[[together, variant]] ||= run(Change.new, together, **variant)

      # To vary their number, the busiest stands for them all and takes all their traffic.
      def run(change, together, growing_neighbours: false, scale: scale_of(change), chosen: nil, **variant)
        outcome = Native::Outcome.new
        chosen ||= together ? [busiest] : models
        variant = variant.merge(cores.settings(change, growing_neighbours:)) if together
        variant = variant.merge(quota: cores.quota(change, together:, recorded: variant.key?(:recorded)))
        variant = scale.apply(variant, load: @shared_loop ? 1 : processes) if together
        return outcome if chosen.all? { |model| model.replay?(outcome, change, **variant) }

        raise Unanswerable, "The replay got stuck: this program's threads wait for each other in a way that it " \
                            "cannot follow."
      end
    end
  end
end
