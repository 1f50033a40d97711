# frozen_string_literal: true

require_relative "middleware"

module GvlCoz
  # Puts the middleware first, follows controllers and jobs, and enters the configured mode once Rails has booted.
  class Railtie < ::Rails::Railtie
    config.gvl_coz = GvlCoz.config

    initializer "gvl_coz.follow" do |app|
      app.middleware.insert(0, Middleware)
      next unless GvlCoz.supported?

      require_relative "servers/rails_hooks"
      AppRoot.path = app.root.to_s
      Servers::Serving.boot_held = true
      ActiveSupport.on_load(:action_controller) do
        include Servers::ControllerHook
        extend Servers::LogHook
      end
      ActiveSupport.on_load(:active_job) { include Servers::JobHook }
    end

    config.after_initialize do
      SidekiqMiddleware.install if defined?(::Sidekiq) && ::Sidekiq.respond_to?(:configure_server)
      Servers::Serving.boot_held = false if GvlCoz.supported?
      GvlCoz.send(:boot, GvlCoz.config)
    end
  end
end
