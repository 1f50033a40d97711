# frozen_string_literal: true

require "opentelemetry"
require_relative "../support/extension"

if GvlCoz.supported?
  require_relative "callbacks"
  require_relative "open_telemetry_sink"
  require_relative "process_metrics"
end

module GvlCoz
  # Sets a request's or job's times, in seconds, as attributes of its OpenTelemetry span. If the app has loaded the
  # metrics SDK, that gets the whole process's figures every `interval` seconds.
  module OpenTelemetry
    READERS = %i[held waited blocked gc db db_net].freeze
    private_constant :READERS

    def self.install(interval: 5)
      return unless GvlCoz.supported?

      Integrations::ProcessMetrics.check(interval)
      Integrations::Callbacks.add_annotator(self)
      sink = Integrations::OpenTelemetrySink
      @metrics ||= Integrations::ProcessMetrics.start(sink.new, interval) if sink.available?
      nil
    end

    def self.call(timing)
      span = request_span || ::OpenTelemetry::Trace.current_span
      return unless span.recording?

      times = Integrations::Callbacks.payload(timing).slice(:delayed, :delay, *READERS).compact
      span.add_attributes(times.transform_keys { |name| "gvl_coz.#{name}" })
    end

    # Rails' instrumentation may have opened spans inside it.
    def self.request_span
      return unless defined?(::OpenTelemetry::Instrumentation::Rack)

      span = ::OpenTelemetry::Instrumentation::Rack.current_span
      span if span.recording?
    end
    private_class_method :request_span
  end
end
