# frozen_string_literal: true

if Bundler.locked_gems.dependencies.key?("gvl_coz")
  Rails.application.configure do
    config.gvl_coz.control = true
    config.gvl_coz.output = ENV.fetch("SHOP_OUTPUT", nil)
    config.gvl_coz.server_timing = ENV.key?("SHOP_SERVER_TIMING")
  end
end
