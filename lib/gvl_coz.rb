# frozen_string_literal: true

require_relative "gvl_coz/api/collectors"
require_relative "gvl_coz/api/modes"
require_relative "gvl_coz/api/timers"
require_relative "gvl_coz/collecting/marks"
require_relative "gvl_coz/support/clock"
require_relative "gvl_coz/support/errors"
require_relative "gvl_coz/support/text"
require_relative "gvl_coz/version"

# Times every thread's use of the Global VM Lock, and predicts what making a part faster would gain.
# Loading it installs no hook, thread or signal handler. docs/architecture.md is the guide to the folders.
module GvlCoz
  { Profile: "results/profile", Recording: "results/recording", RunningProfile: "api/running_profile",
    RunningRecording: "api/running_recording", Estimate: "values/estimate", Prediction: "values/prediction",
    ReplayPrediction: "values/replay_prediction", Cause: "values/cause", Fix: "values/fix",
    Sizing: "diagnosis/sizing", Plan: "results/plan", UnitTiming: "integrations/unit_timing",
    Middleware: "integrations/middleware", SidekiqMiddleware: "integrations/sidekiq_middleware",
    Prometheus: "integrations/prometheus", OpenTelemetry: "integrations/open_telemetry" }.each do |name, part|
    autoload name, "#{__dir__}/gvl_coz/#{part}"
  end

  # The folder that holds gvl_coz.h, for another extension's extconf.rb.
  def self.include_dir
    File.expand_path("../ext/gvl_coz/include", __dir__.to_s)
  end
end

require_relative "gvl_coz/integrations/railtie" if defined?(Rails::Railtie)
