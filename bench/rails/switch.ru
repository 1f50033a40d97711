# frozen_string_literal: true

require_relative "switch"
require File.expand_path("config/environment")

GvlMetricsMiddleware.rack { |*_times, **_tags| nil }
plain = Rails.application
timed = GvlMetricsMiddleware::Rack.new(plain)
Switch.listen
run ->(env) { (Switch.tool == "gvl_metrics_middleware" ? timed : plain).call(env) }
