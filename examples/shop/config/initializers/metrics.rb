# frozen_string_literal: true

# Every worker writes its counts in this folder, and a scrape of any one of them adds them all up.
if ENV["SHOP_METRICS"]
  require "prometheus/client"
  require "prometheus/client/data_stores/direct_file_store"
  require "prometheus/middleware/exporter"

  store = Prometheus::Client::DataStores::DirectFileStore.new(dir: ENV["SHOP_METRICS"])
  Prometheus::Client.config.data_store = store
  GvlCoz::Prometheus.install(interval: Float(ENV.fetch("SHOP_METRICS_INTERVAL", 5)))
  Rails.application.config.middleware.use Prometheus::Middleware::Exporter
  Rails.application.config.gvl_coz.skip += ["/metrics"]
end
