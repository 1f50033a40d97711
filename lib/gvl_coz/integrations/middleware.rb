# frozen_string_literal: true

require_relative "boot"
require_relative "../values/config"
require_relative "request" if GvlCoz.supported?

module GvlCoz
  # Rack middleware that makes each request a unit at the point `request`. It belongs first in the stack.
  # Its options are those of GvlCoz.config.
  class Middleware
    def initialize(app, settings = {})
      @app = app
      @config = settings.empty? ? Config.current : Config.current.with(settings)
      Integrations::Boot.call(@config)
    end

    def call(env)
      Native.followed? ? Integrations::Request.call(@app, env, @config) : @app.call(env)
    end
  end
end
