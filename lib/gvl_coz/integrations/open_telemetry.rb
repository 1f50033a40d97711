# frozen_string_literal: true

require "opentelemetry"
require_relative "../support/extension"
require_relative "callbacks" if GvlCoz.supported?

module GvlCoz
  # Sets a request's or job's times, in seconds, as attributes of its OpenTelemetry span.
  module OpenTelemetry
    READERS = %i[held waited blocked gc db db_net].freeze
    private_constant :READERS

    def self.install
      Integrations::Callbacks.add_annotator(self) if GvlCoz.supported?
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
