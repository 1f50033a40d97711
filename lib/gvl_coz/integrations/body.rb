# frozen_string_literal: true

require_relative "serving"

module GvlCoz
  module Integrations
    # A response's body, whose closing ends the request. It answers just what the real one does.
    class Body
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

      # to_str would make this look like a String.
      def respond_to_missing?(name, include_all = false) = name != :to_str && @body.respond_to?(name, include_all)

      def method_missing(name, ...)
        return super unless respond_to_missing?(name)

        begin
          Serving.within(@unit) { @body.public_send(name, ...) }
        ensure
          close_after_reply if name == :to_ary
        end
      end

      private

      # Whoever takes to_ary, as Rack 3 has it, need not close. But Puma and Pitchfork take it before they write the
      # response, so the request goes on until the server says that it has.
      def close_after_reply
        callbacks = @env["rack.after_reply"] || @env["rack.response_finished"]
        callbacks.is_a?(Array) && !callbacks.frozen? ? callbacks << proc { close } : close
      end
    end
  end
end
