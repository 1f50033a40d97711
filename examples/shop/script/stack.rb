# frozen_string_literal: true

require_relative "bundles"
require_relative "services"
require_relative "web"

module Shop
  # The shop's Puma and Sidekiq, with the services that they need.
  class Stack < Services
    def start
      super
      sql("-f", File.join(Bundles::ROOT, "db/shop.sql")) or raise "db/shop.sql did not load"
    end

    # `under` is a command to run it under, such as `gvl_coz run --`.
    def puma(threads: 3, workers: 0, env: {}, **options)
      port = Daemon.free_port
      settings = { "PORT" => port, "RAILS_MAX_THREADS" => threads, "WEB_CONCURRENCY" => workers }
      daemon = app("puma", "-C", "config/puma.rb", env: settings.transform_values(&:to_s).merge(env), **options)
      Web.new(daemon, port, workers)
    end

    def pitchfork(rackup = "config.ru", workers: 2, env: {}, **options)
      port = Daemon.free_port
      settings = { "PORT" => port.to_s, "WEB_CONCURRENCY" => workers.to_s }.merge(env)
      Web.new(app("pitchfork", "-c", "config/pitchfork.rb", rackup, env: settings, **options), port, 0)
    end

    def sidekiq(threads: 3, env: {}, **options)
      app("sidekiq", "-t", "5", env: { "RAILS_MAX_THREADS" => threads.to_s }.merge(env), **options)
    end

    def app(*command, env: {}, gems: :newest, under: [])
      spawn(command.first, environment(gems).merge(env), *under, "bundle", "exec", *command, chdir: Bundles::ROOT)
    end

    def environment(gems)
      Bundles.environment(gems).merge("RAILS_ENV" => "production", "SECRET_KEY_BASE" => password,
                                      "DATABASE_URL" => database_url, "REDIS_URL" => redis_url)
    end
  end
end
