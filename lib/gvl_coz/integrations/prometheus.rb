# frozen_string_literal: true

require "prometheus/client"
require_relative "../support/extension"
require_relative "../support/guard"

if GvlCoz.supported?
  require_relative "callbacks"
  require_relative "process_metrics"
end

module GvlCoz
  # Sends each request's and job's times, and the whole process's, to the prometheus-client gem.
  class Prometheus
    MOST_LABELS = 200
    BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5].freeze
    COUNTERS = { held: "holding the GVL", blocked: "blocked without the GVL", gc: "collecting garbage",
                 db: "in queries", db_net: "in queries, net of GVL wait",
                 db_unknown: "in queries, where db_net is not known" }.freeze
    private_constant :COUNTERS

    # With several processes, set the client's data store to a DirectFileStore first.
    # The process's figures are brought up to date every `interval` seconds.
    def self.install(registry = ::Prometheus::Client.registry, interval: 5)
      Integrations::ProcessMetrics.check(interval) if GvlCoz.supported?
      (@installed ||= {}.compare_by_identity)[registry] ||= new(registry).tap do |adapter|
        next unless GvlCoz.supported?

        require_relative "prometheus_sink"
        Integrations::Callbacks.add(adapter)
        Integrations::ProcessMetrics.start(Integrations::PrometheusSink.new(registry), interval)
      end
    end

    def initialize(registry)
      @pid = Process.pid
      @shared = !::Prometheus::Client.config.data_store.class.name.to_s.end_with?("::Synchronized", "::SingleThreaded")
      @series = {}
      labels = %i[point label]
      @waits = registry.histogram(:gvl_coz_waited_seconds, docstring: "Each unit's wait for the GVL.",
                                                           labels: labels, buckets: BUCKETS)
      @counters = COUNTERS.to_h do |name, what|
        [name, registry.counter(:"gvl_coz_#{name}_seconds_total", docstring: "Units' time #{what}.", labels: labels)]
      end
    end

    def call(timing)
      check_store unless @shared
      labels = labels_for(timing)
      @waits.observe(timing.waited, labels: labels)
      net = timing.db_net
      times = { held: timing.held, blocked: timing.blocked, gc: timing.gc, db: timing.db, db_net: net,
                db_unknown: (timing.db unless net) }
      @counters.each { |name, counter| counter.increment(by: times[name] || 0, labels: labels) }
    end

    private

    def labels_for(timing)
      label = timing.label || "(none)"
      label = "(other)" unless @series.size < MOST_LABELS || @series.key?([timing.point, label])
      @series[[timing.point, label]] ||= { point: timing.point, label: label }.freeze
    end

    def check_store
      return if Process.pid == @pid && !$PROGRAM_NAME.include?("cluster worker")

      Guard.warn_once(:prometheus, "each worker has its own Prometheus counts, and a scrape will see only " \
                                   "one's. Set Prometheus::Client.config.data_store to a DirectFileStore.")
    end
  end
end
