# frozen_string_literal: true

require_relative "serving"

module GvlCoz
  module Integrations
    # A response's body, whose closing ends the request. It answers just what the real one does.
    class Body
      def initialize(body, unit)
        @body = body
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

      # Whoever takes to_ary, as Rack 3 has it, need not close. to_str would make this look like a String.
      def respond_to_missing?(name, include_all = false) = name != :to_str && @body.respond_to?(name, include_all)

      def method_missing(name, ...)
        return super unless respond_to_missing?(name)

        begin
          Serving.within(@unit) { @body.public_send(name, ...) }
        ensure
          close if name == :to_ary
        end
      end
    end
  end
end
