# frozen_string_literal: true

require "sidekiq"
require_relative "app"

# Each job enqueues another, as each of Puma's clients sends another request.
class TunedJob
  include Sidekiq::Job

  def perform(sent)
    Tuned.work(sent)
    TunedJob.perform_async(Tuned.now)
  end
end

GvlCoz::SidekiqMiddleware.install
Sidekiq.configure_server do |config|
  config.logger.level = :warn
  config.on(:startup) { Integer(ENV.fetch("CLIENTS")).times { TunedJob.perform_async(Tuned.now) } }
end
