# frozen_string_literal: true

require_relative "serving"

module GvlCoz
  module Integrations
    # A response's body, whose closing ends the request. It answers just what the real one does.
    class Body
      # What a server calls once it has replied. A proc would be three objects.
      class Closer
        def initialize(body)
          @body = body
        end

        # rubocop:disable-next Metrics/ParameterLists -- a splat would be one more
        def call(_env = nil, _status = nil, _headers = nil, _error = nil) = @body.close
      end

      def initialize(body, unit, env)
        @body = body
        @env = env
        @unit = unit
        @closed = false
      end

      def close
        return if @closed

        @closed = true
        begin
          Serving.within(@unit) { @body.close } if @body.respond_to?(:close)
        ensure
          Serving.finish(@unit)
        end
      end

      def closed? = @closed

      # Servers use these two on nearly every response, so they do not go through method_missing.
      def each(...) = Serving.within(@unit) { @body.each(...) }

      def to_ary
        parts = Serving.within(@unit) { @body.to_ary }
      ensure
        close_after_reply if parts || @body.respond_to?(:to_ary)
      end

      def respond_to?(name, include_all = false) # rubocop:disable Style/OptionalBooleanParameter
        case name
        when :each, :to_ary, "each", "to_ary" then @body.respond_to?(name, include_all)
        else super
        end
      end

      # to_str would make this look like a String.
      def respond_to_missing?(name, include_all = false) = name != :to_str && @body.respond_to?(name, include_all)

      def method_missing(name, ...)
        respond_to_missing?(name) ? Serving.within(@unit) { @body.public_send(name, ...) } : super
      end

      private

      # Whoever takes to_ary, as Rack 3 has it, need not close. But Puma and Pitchfork take it before they write the
      # response, so the request goes on until the server says that it has.
      def close_after_reply
        callbacks = @env["rack.after_reply"] || @env["rack.response_finished"]
        callbacks.is_a?(Array) && !callbacks.frozen? ? callbacks << Closer.new(self) : close
      end
    end
  end
end
