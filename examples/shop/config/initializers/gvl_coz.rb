# frozen_string_literal: true

if Bundler.locked_gems.dependencies.key?("gvl_coz")
  Rails.application.configure do
    config.gvl_coz.control = true
    config.gvl_coz.output = ENV.fetch("SHOP_OUTPUT", nil)
    config.gvl_coz.server_timing = ENV.key?("SHOP_SERVER_TIMING")
    config.gvl_coz.segment = ENV.fetch("SHOP_SEGMENT", nil)&.to_f
    config.gvl_coz.every = ENV.fetch("SHOP_EVERY", nil)&.to_f
    config.gvl_coz.store = ENV.fetch("SHOP_STORE", nil)&.to_sym
    config.gvl_coz.orders = Rails.cache if ENV.key?("SHOP_CACHE")
  end
end
