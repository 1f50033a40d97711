# frozen_string_literal: true

require_relative "process_metrics"
require_relative "../version"

module GvlCoz
  module Integrations
    # Gives the figures of ProcessMetrics to OpenTelemetry's metrics SDK. Its observable instruments cannot report one
    # value for each label, so these are the ordinary kind.
    class OpenTelemetrySink
      # The kind, name, unit and description of each.
      INSTRUMENTS = {
        measured: [:counter, "process.measured", "s", "Time for which the process was measured."],
        held: [:counter, "process.held", "s", "Time for which the GVL was held."],
        waited: [:counter, "process.waited", "s", "Time for which threads waited for the GVL."],
        caused: [:counter, "wait_caused", "s", "Waits for the GVL, by its holder."],
        queued: [:histogram, "queued", "s", "Each unit's time from its arrival until a thread took it up."],
        utilisation: [:gauge, "process.utilisation", "1", "The part of the time for which the GVL was held."],
        threads: [:gauge, "process.queued_threads", "{thread}", "The mean number of threads waiting for the GVL."],
        tuned_threads: [:gauge, "tuner.threads", "{thread}", "The thread count that the tuner has set, or advises."],
        tuned_needed: [:gauge, "tuner.needed_threads", "{thread}", "The threads that would fill the GVL."],
        tuned_applied: [:gauge, "tuner.applied", "1", "1 if the tuner sets the thread count, and 0 if it advises."]
      }.freeze

      # Many apps have the API, for their instrumentation's sake, and no SDK to send anything.
      def self.available? = defined?(::OpenTelemetry::SDK::Metrics::MeterProvider) ? true : false

      def initialize
        @instruments = {}
      end

      # Until the app configures the SDK, its provider is a stand-in that drops everything.
      def ready? = provider.is_a?(::OpenTelemetry::SDK::Metrics::MeterProvider)

      def add(interval)
        %i[measured held waited].each { |name| instrument(name).add(interval[name], attributes:) }
        interval.caused.each do |label, seconds|
          BackgroundThread.give_way
          instrument(:caused).add(seconds, attributes: attributes("label" => label))
        end
      end

      def add_queued(point, times)
        own = attributes("point" => point)
        times.each do |seconds|
          BackgroundThread.give_way
          instrument(:queued).record(seconds, attributes: own)
        end
      end

      def show(interval)
        instrument(:utilisation).record(interval.held / interval.measured, attributes:)
        instrument(:threads).record(interval.waited / interval.measured, attributes:)
      end

      def show_tuned(figures) = figures.each { |name, value| instrument(:"tuned_#{name}").record(value, attributes:) }

      # The SDK sends a gauge only if it was set since the last export.
      def hide = nil
      def hide_tuned = nil

      # The SDK would go on sending the parent's sums as they were at the fork, which its backend would take for a
      # counter that keeps falling back. It has no public way to drop them.
      def forked
        streams = @instruments.values.flat_map { |one| Array(one.instance_variable_get(:@metric_streams)) }
        streams.each do |stream|
          [stream.data_points, *stream.instance_variable_get(:@registered_views)&.values].each(&:clear)
        end
      end

      private

      # Forked workers share their parent's resource, so only this tells their sums apart.
      def attributes(more = {}) = more.merge("process.pid" => Process.pid)

      # At its first use, when the app has set up its provider and its views.
      def instrument(key)
        @instruments[key] ||= begin
          kind, name, unit, description = INSTRUMENTS.fetch(key)
          add_buckets("gvl_coz.#{name}") if kind == :histogram
          meter = provider.meter("gvl_coz", version: VERSION)
          meter.public_send(:"create_#{kind}", "gvl_coz.#{name}", unit:, description:)
        end
      end

      # The SDK's own are for milliseconds.
      def add_buckets(name)
        return if provider.registered_views.any? { |view| view.name_match(name) }

        histogram = ::OpenTelemetry::SDK::Metrics::Aggregation::ExplicitBucketHistogram
        provider.add_view(name, aggregation: histogram.new(boundaries: ProcessMetrics::QUEUE_BUCKETS))
      end

      def provider = ::OpenTelemetry.meter_provider
    end
  end
end
