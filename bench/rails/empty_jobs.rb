# frozen_string_literal: true

# For `sidekiq -r`. Only the tool in use has its middleware in the chain.
require_relative "switch"
require "gvl_coz"

# Does nothing.
class EmptyJob
  include Sidekiq::Job

  def perform = nil
end

# Ends a batch.
class LastJob
  include Sidekiq::Job

  def perform = Switch.finished << true
end

RubyVM::YJIT.enable
GvlCoz.config.output = ENV.fetch("OUTPUT")
GvlCoz::SidekiqMiddleware.install
GvlMetricsMiddleware.sidekiq { |*_times, **_tags| nil }

Sidekiq.configure_server do |sidekiq|
  sidekiq.on(:startup) do
    chain = sidekiq.server_middleware
    plain = chain.entries.reject { |entry| entry.klass.name.start_with?("GvlCoz") }
    ours = chain.entries.dup
    Switch.listen do |tool|
      chain.entries.replace(tool.start_with?("measure") ? ours : plain)
      chain.prepend(GvlMetricsMiddleware::Sidekiq) if tool == "gvl_metrics_middleware"
    end
  end
end
