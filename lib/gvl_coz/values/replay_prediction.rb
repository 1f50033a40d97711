# frozen_string_literal: true

require_relative "prediction"

module GvlCoz
  # What one change would do at one point, from replaying a recording.
  class ReplayPrediction < Prediction
    # `speedups` maps targets to fractions; `settings` is the rest of what was changed.
    attr_reader :speedups, :settings

    def initialize(point:, label:, estimates:, speedups:, settings:, details:)
      @speedups = speedups
      @settings = settings
      @details = details
      target, speedup = speedups.first if speedups.size == 1
      super(target:, speedup:, point:, label:, estimates:)
    end

    def engine = :replay
    def threads = settings[:threads]
    def processes = settings[:processes]
    def timeslice = settings[:timeslice]

    # Why it is inconclusive, or what else to know.
    def reason = @details[:reason]

    # What the replay assumed: :closed, with so many `clients` or else a backlog, or :arrivals.
    def traffic = @details[:traffic]
    def clients = @details[:clients]

    # Whether latency has the time queued for a worker :included, or that is :inconclusive.
    def queueing = @details[:queueing]

    # For arrivals, an Estimate of the rate at which it saturates. Otherwise nil.
    def capacity = @estimates[:capacity]

    # The threads, processes and cores of the recording.
    def recorded = @details[:recorded]

    # At most: database connections, at one for each worker, and bytes of memory.
    def connections = @details[:connections]
    def memory = @details[:memory]

    # For gvl_coz's own reports; these may change. A pool is its size, whether it is Active Record's, and whether it
    # grows with the threads.
    def pools = @details.fetch(:pools, [])
    def connected? = @details[:connected] == true
    def cap_by_clients = @details[:capped]

    # Throughput, unless arrivals set that, and would still.
    def ranked_by
      saturated = throughput.verdict == :hurts || (latency.nil? && throughput.verdict != :arrival_limited)
      saturated ? :throughput : @details.fetch(:ranked_by, :throughput)
    end

    def noting(text)
      ReplayPrediction.new(point:, label:, estimates: @estimates, speedups:, settings:,
                           details: @details.merge(reason: [*reason, text].join(" ")))
    end

    def to_h(by: ranked_by)
      details = { capacity: capacity&.to_h, traffic:, clients:, queueing:, connections:, memory:, reason: }
      super.merge(speedups.size > 1 ? { speedups: } : {}, settings, details)
    end
  end
end
