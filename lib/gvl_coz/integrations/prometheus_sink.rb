# frozen_string_literal: true

require "prometheus/client"
require_relative "process_metrics"

module GvlCoz
  module Integrations
    # Keeps the figures of ProcessMetrics in a registry of the prometheus-client gem.
    class PrometheusSink
      # Seconds without an update after which a gauge is no longer true, and after which a process that has its pid is
      # taken for another.
      STALE = 60
      GONE = 600

      # The client sets a counter that has no labels to 0 as it makes it. After a restart in place, the pid and so the
      # store's file are the same, and the sum over all processes would fall.
      class Counter < ::Prometheus::Client::Counter
        def init_label_set(_labels) = nil
      end

      # A DirectFileStore keeps each pid's gauges for ever, so a scrape is given only those of live processes.
      class Gauge < ::Prometheus::Client::Gauge
        alias stored_values values

        def init_label_set(_labels) = nil

        # `updated` is the gauge that says when each process last wrote.
        def expire(updated, seconds)
          @updated = updated
          @seconds = seconds
        end

        def values
          times = @updated.stored_values
          oldest = Process.clock_gettime(Process::CLOCK_REALTIME) - @seconds
          stored_values.select { |labels, _value| times.fetch(labels, 0) > oldest && alive?(labels[:pid]) }
        end

        private

        def alive?(pid)
          pid.nil? || Process.kill(0, Integer(pid)).positive?
        rescue SystemCallError => e
          e.is_a?(Errno::EPERM)
        end
      end

      # Writes once for each bucket, and not twice for each value.
      class Histogram < ::Prometheus::Client::Histogram
        def observe_all(values, labels)
          counts = Hash.new(0)
          values.each_slice(1000) do |slice|
            BackgroundThread.give_way
            slice.each { |value| counts[buckets.bsearch { |limit| limit >= value } || "+Inf"] += 1 }
          end
          counts.merge("sum" => values.sum).each do |bucket, by|
            @store.increment(labels: labels.merge(le: bucket.to_s), by:)
          end
        end
      end

      COUNTERS = { measured: "Time for which processes were measured.", held: "Time for which the GVL was held.",
                   waited: "Time for which threads waited for the GVL." }.freeze

      TUNED = { threads: ["tuner_threads", "The thread count that the tuner has set, or advises."],
                needed: ["tuner_needed_threads", "The threads that would fill the GVL with the present work."],
                applied: ["tuner_applied", "1 if the tuner sets the thread count, and 0 if it advises."] }.freeze

      def initialize(registry)
        @registry = registry
        @counters = COUNTERS.to_h { |name, text| [name, make(Counter, "process_#{name}_seconds_total", text)] }
        @caused = make(Counter, "wait_caused_seconds_total", "Waits for the GVL, by its holder.", labels: [:label])
        @queued = make(Histogram, "queued_seconds", "Each unit's time from its arrival until a thread took it up.",
                       labels: [:point], buckets: ProcessMetrics::QUEUE_BUCKETS)
        @updated = make(Gauge, "process_updated_timestamp_seconds", "When the process last gave its figures.")
        @utilisation = make(Gauge, "process_utilisation_ratio", "The part of the time for which the GVL was held.")
        @threads = make(Gauge, "process_queued_threads", "The mean number of threads waiting for the GVL.")
        @updated.expire(@updated, GONE)
        [@utilisation, @threads].each { |gauge| gauge.expire(@updated, STALE) }
        @tuned = TUNED.transform_values { |name, text| make(Gauge, name, text) }
        @tuned_at = make(Gauge, "tuner_updated_timestamp_seconds", "When the tuner last gave its figures.")
        [@tuned_at, *@tuned.values].each { |gauge| gauge.expire(@tuned_at, STALE) }
      end

      def ready? = true

      def add(interval)
        @counters.each { |name, counter| counter.increment(by: interval[name]) }
        interval.caused.each do |label, seconds|
          BackgroundThread.give_way
          @caused.increment(by: seconds, labels: { label: })
        end
      end

      def add_queued(point, times) = @queued.observe_all(times, { point: })

      def show(interval)
        @utilisation.set(interval.held / interval.measured)
        @threads.set(interval.waited / interval.measured)
        @updated.set(Process.clock_gettime(Process::CLOCK_REALTIME))
      end

      def hide = @updated.set(0)

      def show_tuned(figures)
        @tuned.each { |name, gauge| gauge.set(figures.fetch(name)) }
        @tuned_at.set(Process.clock_gettime(Process::CLOCK_REALTIME))
      end

      def hide_tuned = @tuned_at.set(0)

      # A store in files opens new ones by itself.
      def forked = nil

      private

      def make(kind, name, docstring, **more) = @registry.register(kind.new(:"gvl_coz_#{name}", docstring:, **more))
    end
  end
end
