# frozen_string_literal: true

# Makes the changes that need no restart, so that one warm process can be measured both ways by turns.
module Controls
  def self.call(env)
    asked = Rack::Request.new(env).params
    Recommendations.rounds = Integer(asked.fetch("rounds"))
    Fixes.chosen = asked.fetch("fix")
    resize(Thread.current.puma_server, Integer(asked.fetch("threads")))
    [200, {}, [Process.pid.to_s]]
  end

  def self.resize(server, threads)
    server.update_thread_pool_min_max(min: threads, max: threads)
    pool = server.instance_variable_get(:@thread_pool)
    pool.spawned.times { pool.trim(true) }
  end
end

# The shop has no log-in, so everyone is its administrator.
module Administrator
  def spree_current_user = @spree_current_user ||= Spree.user_class.first
end

Rails.application.configure do
  config.gvl_coz.control = true
  config.gvl_coz.output = ENV.fetch("OUTPUT", nil)
  config.gvl_coz.skip += ["/controls"]
  routes.prepend { mount Controls, at: "/controls" }

  config.to_prepare do
    Spree::Admin::BaseController.prepend(Administrator)
    Spree::Admin::BaseController.helper_method :spree_current_user
    Spree::Api::ProductsController.after_action { Recommendations.new.score }
  end
end

# One queue for each concurrency.
Sidekiq.configure_server do |sidekiq|
  [2, 5, 8].each do |threads|
    sidekiq.capsule("by#{threads}") do |capsule|
      capsule.concurrency = threads
      capsule.queues = ["by#{threads}"]
    end
  end
end
