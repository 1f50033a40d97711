# frozen_string_literal: true

require_relative "change"
require_relative "subject"
require_relative "../analysis/interval"
require_relative "../prediction"

module GvlCoz
  module Replay
    # The processes that finished units at one point, replayed and compared as one.
    class Fleet
      # The replay could not go on, or its answer hangs on something that was not recorded.
      class Unanswerable < Error; end

      # How far the answer may move when unseen locks and queues are assumed to be at their tightest.
      UNKNOWNS_TOLERANCE = 0.06

      attr_reader :subjects

      def initialize(tracks, point, traffic:, scope:)
        working = tracks.select { |track| track.visits.key?(point) }
        all = working.map { |track| Subject.new(track, point, traffic, scope) }
        @subjects = all.select { |subject| subject[:jobs].positive? }.sort_by { |subject| -subject[:visits] }
        @baselines = {}
        @shared_loop = find_shared_loop(point, traffic, scope)
      end

      def total(fact) = subjects.map { |subject| subject[fact] }.sum
      def busiest = @shared_loop || subjects.fetch(0)
      def traffic = (busiest.traffic if subjects.any?)
      def clients = @shared_loop&.[](:clients) || total(:clients)

      # How many ran side by side.
      def processes
        spans = subjects.map { |each| [each.track.wall_start, each.track.wall_start + (each.track.seconds * 1e9)] }
        middles = spans.map { |start, finish| (start.to_f + finish.to_f) / 2 }
        middles.map { |time| spans.count { |start, finish| time.between?(start.to_f, finish.to_f) } }.max || 1
      end

      # For each metric: what one process really did, on average.
      def recorded(label)
        outcome = Native::Outcome.new
        subjects.each { |subject| subject.add_recorded(outcome, label) }
        by_metric(outcome.values)
      end

      # The same, replayed with nothing changed.
      def replayed(label, backlog: false)
        values = by_metric(baseline(!@shared_loop.nil?, label:, backlog:, wary: false).values)
        values[:throughput] /= processes if @shared_loop && values.key?(:throughput)
        values
      end

      # For each metric that has enough units: its change, as an Interval.
      def compare(change, label:, seed:, backlog: false)
        usual = intervals(change, seed, label:, backlog:, wary: false)
        unknown = subjects.find { |subject| subject[:unknowns].any? } or return usual

        wary = intervals(change, seed, label:, backlog:, wary: true)
        apart = usual.to_h { |metric, interval| [metric, interval.distance(wary.fetch(metric, interval))] }
        return usual.to_h { |metric, each| [metric, each.widen(apart.fetch(metric))] } if agreed?(apart)

        raise Unanswerable, "The answer depends on the size of a lock, pool or queue that the recording does not " \
                            "show: #{unknown[:unknowns].first(3).map { |stack| unknown.place(stack) }.join(", ")}."
      end

      private

      # Clients who take whichever worker answers look like arrivals to each one. Only all together show the loop.
      def find_shared_loop(point, traffic, scope)
        return if subjects.size < 2 || processes < subjects.size || subjects.all? { |each| each.traffic == :backlog }
        return if subjects.uniq { |each| [each.track.host, each.track.fact("clock")] }.size > 1

        whole = Subject.new(subjects.fetch(0).track, point, traffic, scope, subjects.drop(1))
        whole if whole.traffic == :clients
      end

      def by_metric(values) = Prediction::METRICS.zip(values).to_h.compact
      def agreed?(apart) = apart.fetch(:throughput, 0.0) <= UNKNOWNS_TOLERANCE

      def intervals(change, seed, **variant)
        together = [change.processes, change.cores, @shared_loop].any?
        changes = by_metric(run(change, together, **variant).compare(baseline(together, **variant), seed))
        reach = Analysis::Interval.student(Native::Outcome::BATCHES - 1)
        changes.transform_values { |centre, deviation| Analysis::Interval.new(centre, deviation * reach) }
      end

      def baseline(together, **variant) = @baselines[[together, variant]] ||= run(Change.new, together, **variant)

      # To vary their number, the busiest stands for them all and takes all their traffic.
      def run(change, together, **variant)
        outcome = Native::Outcome.new
        shared = together ? processes.clamp(1, Native::Model::MAX_PROCESSES) : 1
        chosen = together ? [busiest] : subjects
        load = @shared_loop ? 1 : shared
        return outcome if chosen.all? { |subject| subject.replay?(outcome, change, shared:, load:, **variant) }

        raise Unanswerable, "The replay got stuck: its threads wait for each other in a way that it cannot follow."
      end
    end
  end
end
