# frozen_string_literal: true

require_relative "body"
require_relative "callbacks"
require_relative "queue_header"
require_relative "serving"
require_relative "../support/guard"

module GvlCoz
  module Integrations
    # One Rack request, as a unit.
    module Request
      UNIT = "gvl_coz.unit"
      TIMING = "gvl_coz.timing"
      LABEL = "gvl_coz.label"
      HIJACKED = [101, -1].freeze

      def self.call(app, env, config)
        unit = Serving.begin_unit(App::REQUEST, config) { QueueHeader.queued(env) } unless skip?(env, config)
        return app.call(env) unless unit

        response = answer(app, env, unit)
        body = Body.new(response[2], unit, env) unless taken_over?(env, response)
        [response[0], headers(response[1], unit), body || response[2]]
      ensure
        Serving.finish(unit) if unit && !body
      end

      def self.answer(app, env, unit)
        env[UNIT] = unit
        env[TIMING] = unit.timing if unit.timed?
        Serving.within(unit) { app.call(env) }
      ensure
        unit.label = Guard.attempt("the label callback") { label(env, unit.config) }
        Callbacks.annotate(unit)
      end

      # The middleware may be in the stack twice, as under `gvl_coz run`.
      def self.skip?(env, config)
        return true if env.key?(UNIT)

        skip = config.skip
        return Guard.attempt("the skip callback") { skip.call(env) } unless skip.is_a?(Array)

        path = env["PATH_INFO"].to_s
        return true if skip.include?(path)

        !skip.equal?(Config::HEALTH_CHECKS) && skip.any? { |rule| rule.is_a?(Regexp) && rule.match?(valid(path)) }
      end

      def self.valid(path) = path.valid_encoding? ? path : path.scrub

      # Never the path, which has users' data in it and no bound.
      def self.label(env, config)
        env[LABEL] || config.label&.call(env) || env[UNIT].action || env["sinatra.route"] || route(env)
      end

      def self.route(env)
        controller, action = env["action_dispatch.request.path_parameters"]&.values_at(:controller, :action)
        return "#{controller}##{action}" if controller && env["action_controller.instance"]

        "(no controller)" if env.key?("action_dispatch.routes")
      end

      # Then the server may never close the body.
      def self.taken_over?(env, response)
        status, headers = response
        HIJACKED.include?(status.to_i) || env["rack.hijack_io"] || (headers.is_a?(Hash) && headers["rack.hijack"])
      end

      def self.headers(headers, unit)
        return headers unless unit.config.server_timing && unit.measured? && headers.is_a?(Hash)

        headers = headers.dup
        name = headers.keys.find { |key| key.casecmp?("server-timing") } || "server-timing"
        headers[name] = [*headers[name], server_timing(unit)].join(", ")
        headers
      end

      def self.server_timing(unit)
        return Native.in_milliseconds("gvl-delay;dur=%", unit.delay) if unit.delayed?

        Native.in_milliseconds("gvl-held;dur=%, gvl-waited;dur=%", unit.held.to_f, unit.waited.to_f)
      end
      private_class_method :answer, :skip?, :valid, :label, :route, :taken_over?, :headers, :server_timing
    end
  end
end
