# frozen_string_literal: true

require_relative "arrivals"
require_relative "fleet"
require_relative "uncertainty"
require_relative "verification"
require_relative "../support/figures"
require_relative "../values/estimate"
require_relative "../values/prediction"
require_relative "../values/replay_prediction"

module GvlCoz
  module Replay
    # Answers what-ifs about one point.
    class Predictor
      # With a backlog, so many times the throughput means that the clients set it.
      CAPPED = 1.05

      attr_reader :fleet, :point

      def initialize(tracks, point, traffic: nil, scope: nil)
        @point = point
        @fleet = Fleet.new(tracks, point, traffic:, scope:)
        @verifications = {}
        @predictions = {}
      end

      def traffic = fleet.traffic
      def arrival_limited? = traffic == :arrivals && arrivals.limit?

      def predict(change, label: nil, seed: 0)
        @predictions[[change.speedups, change.settings, label, seed]] ||= begin
          estimates, reason = answer(change, label, seed)
          reason = "#{reason} #{instead(change)}" if reason && hopeless?(estimates, change)
          capped = cap_by_clients(change) unless reason
          details = { reason: reason || capped, capped:, **assumptions(estimates), **costs(change) }
          ReplayPrediction.new(point:, label:, estimates:, speedups: change.speedups, settings: change.settings,
                               details:)
        end
      end

      # In throughput, from a recording that is sound but too short to report on. It can still choose what to try.
      def rough_gain(change)
        return if traffic == :arrivals || verification(nil).fault

        fleet.compare(change, label: nil, seed: 0)[:throughput]&.change
      rescue Fleet::Unanswerable => e
        e.bounds&.sum(0.0)&./(2)
      end

      private

      def hopeless?(estimates, change)
        estimates[:throughput]&.change.nil? && !verification(nil).advises? && !fleet.forking.no_threads(change)
      end

      # Live experiments need a process that lasts.
      def instead(change) = fleet.forking.any? ? Change::FOR_REAL : change.live_experiment
      def verification(label) = @verifications[label] ||= Verification.new(fleet, label)
      def arrivals = @arrivals ||= Arrivals.new(fleet, baselines(nil).fetch(:throughput).to_f)
      def metrics = fleet.total(:timed_visits).positive? ? Prediction::METRICS : [:throughput]

      def baselines(label)
        recorded = verification(label).real
        metrics.to_h do |metric|
          value = recorded[metric]
          [metric, metric == :throughput ? fleet.census&.rate || value&.*(fleet.processes) : value]
        end
      end

      def unanswered(label) = baselines(label).to_h { |metric, baseline| [metric, Estimate.new(metric, baseline:)] }

      # The estimates, and why any are missing.
      def answer(change, label, seed)
        problem = verification(nil).problem || fleet.forking.no_threads(change) || (no_rate_to_scale if change.load)
        return [unanswered(label), problem] if problem

        traffic == :arrivals ? for_arrivals(change, label, seed) : [replay(change, label, seed), nil]
      rescue Fleet::Unanswerable => e
        low, high = e.bounds unless traffic == :arrivals
        low && high ? bounded(label, e.message, low, high) : [unanswered(label), e.message]
      end

      def bounded(label, reason, low, high)
        throughput = Estimate.new(:throughput, baseline: baselines(nil)[:throughput], low:, high:,
                                               verdict: :inconclusive)
        range = [low, high].map { |change| "#{Figures.signed(change)}%" }.join(" and ")
        [unanswered(label).merge(throughput:), "#{reason} Throughput would change by between #{range}."]
      end

      def cap_by_clients(change)
        return unless traffic == :clients && (change.threads || change.processes)

        asked = fleet.settings.merge(change.settings)
        clients = (fleet.clients * asked[:load]).round
        workers = asked[:threads] * asked[:processes]
        return if workers <= clients || fleet.room_beyond_clients(change) < CAPPED

        "The load test's own #{Text.count(clients, "client")} cap the answer, since threads beyond that number have " \
          "nothing to do. Record with more clients, or ask with --load."
      end

      def no_rate_to_scale
        return unless traffic == :backlog

        "Workers hardly ever waited for work, so the recording shows no rate of arrivals for --load to multiply. " \
          "Mark their waits for work with GvlCoz.idle, or give each unit its arrived_at."
      end

      def replay(change, label, seed, sensitivity = 1.0)
        intervals = fleet.compare(change, label:, seed:)
        baselines(label).to_h do |metric, baseline|
          check = verification(metric == :throughput ? nil : label)
          interval = intervals[metric] if baseline && check.holds_for?(metric)
          missed = check.error(metric) + check.missing
          widened = interval && Uncertainty.new(fleet, change).widen(interval, metric, missed:, sensitivity:)
          [metric, estimate(metric, baseline, widened)]
        end
      end

      def estimate(metric, baseline, interval)
        Estimate.new(metric, baseline:, change: interval&.change, low: interval&.low, high: interval&.high)
      end

      def capacity(change, seed)
        most = fleet.replayed(nil, backlog: true)[:throughput].to_f * fleet.processes
        interval = fleet.compare(change, label: nil, seed:, backlog: true)[:throughput]
        interval &&= Uncertainty.new(fleet, change).widen(interval, :throughput)
        estimate(:throughput, [most, baselines(nil)[:throughput].to_f].max, interval)
      end

      def no_p95(latencies)
        return if latencies[:p95].nil? || latencies.fetch(:p95).change

        "Predicting p95 takes 100 units, and a replay with nothing changed that matches the recorded p95. " \
          "Record for longer, or rank with --by mean."
      end

      # Near capacity, a small error in the service time is a large one in the queue.
      def for_arrivals(change, label, seed)
        capacity = capacity(change, seed)
        problem = arrivals.problem(change, capacity)
        sensitivity = 1 / Math.sqrt(1 - arrivals.utilisation(change, capacity)) unless problem
        latencies = sensitivity ? replay(change, label, seed, sensitivity) : unanswered(label)
        [latencies.merge(throughput: arrivals.throughput(change, capacity), capacity:), problem || no_p95(latencies)]
      end

      def assumptions(estimates)
        model = fleet.models.first or return {}
        queued = traffic != :backlog && estimates[:mean]&.change
        { traffic: traffic == :arrivals ? :arrivals : :closed, clients: (fleet.clients if traffic == :clients),
          queueing: queued ? :included : :inconclusive, ranked_by: arrival_limited? ? :p95 : :throughput,
          recorded: { threads: model[:workers], processes: fleet.processes, cores: fleet.cores.count } }
      end

      # At one database connection for each worker, and no memory shared between processes.
      def costs(change)
        model = fleet.models.first or return {}
        processes = (change.processes || fleet.processes) + (change.isolate ? 1 : 0)
        { connections: processes * (change.threads || model[:workers]), pools: model.known_pools,
          connected: model.known_pools.any? { |_size, of_database| of_database } || model.track.connected?,
          memory: model.track.ending&.fetch("resident", nil)&.*(processes) }
      end
    end
  end
end
