# frozen_string_literal: true

require_relative "middleware"
require_relative "resque_hooks"
require_relative "sidekiq_middleware"

module GvlCoz
  # Puts the middleware first, follows controllers and jobs, and enters the configured mode once Rails has booted.
  class Railtie < ::Rails::Railtie
    config.gvl_coz = Config.current

    def self.follow(app)
      return if @following || !GvlCoz.supported?

      @following = true
      require_relative "rails_hooks"
      App.root = app.root.to_s
      App.executor = app.executor
      ActiveSupport.on_load(:action_controller) do
        include Integrations::ControllerHook
        extend Integrations::LogHook

        Integrations::StructuredEventHook.install
      end
      ActiveSupport.on_load(:active_job) { include Integrations::JobHook }
      ActiveSupport.on_load(:active_record) { Integrations::AsyncQueryHook.install }
    end

    rake_tasks { load File.expand_path("tasks.rake", __dir__.to_s) }

    initializer "gvl_coz.follow" do |app|
      app.middleware.insert(0, Middleware)
      Integrations::Boot.held = true
      Railtie.follow(app)
    end

    # Rails has no initializer of ours to run if it loads us late, as from config/initializers or a console.
    # In an app that has booted, this block runs at once.
    config.after_initialize do |app|
      Railtie.follow(app)
      SidekiqMiddleware.install if defined?(::Sidekiq) && ::Sidekiq.respond_to?(:configure_server)
      Integrations::ResqueHooks.install if defined?(::Resque::Worker)
      ::SolidQueue::Worker.prepend(Integrations::SolidQueueHook) if GvlCoz.supported? && defined?(::SolidQueue::Worker)
      Integrations::Boot.held = false
      Integrations::Boot.call(Config.current)
    end
  end
end
