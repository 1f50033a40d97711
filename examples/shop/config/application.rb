# frozen_string_literal: true

require "bundler/setup"
require "csv"
require "rails"
require "action_controller/railtie"
require "active_job/railtie"
require "active_record/railtie"

Bundler.require(:default)
require ENV.fetch("SHOP_JOBS", "sidekiq")
Resque.redis = ENV.fetch("REDIS_URL") if defined?(Resque)

module Shop
  # A small shop, for trying gvl_coz on.
  class Application < Rails::Application
    config.load_defaults Rails::VERSION::STRING.to_f
    config.root = File.expand_path("..", __dir__)
    config.eager_load = true
    config.enable_reloading = false
    config.secret_key_base = ENV.fetch("SECRET_KEY_BASE")
    config.logger = ActiveSupport::Logger.new($stdout.tap { |output| output.sync = true })
    config.log_level = ENV.fetch("LOG_LEVEL", "info")
    config.active_record.async_query_executor = :global_thread_pool
    caches = { "redis" => [:redis_cache_store, { url: ENV.fetch("REDIS_URL", nil) }], "solid" => :solid_cache_store }
    config.cache_store = caches.fetch(ENV.fetch("SHOP_CACHE", nil), :memory_store)
    config.active_storage.variant_processor = :disabled if defined?(ActiveStorage)
    config.active_job.queue_adapter = ENV.fetch("SHOP_JOBS", "sidekiq").to_sym
  end
end
