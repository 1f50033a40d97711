# frozen_string_literal: true

require_relative "../gvl_coz"
require_relative "servers/request" if GvlCoz.supported?

module GvlCoz
  # Rack middleware that makes each request a unit at the point `request`. It belongs first in the stack.
  # Its options are those of GvlCoz.config.
  class Middleware
    def initialize(app, settings = {})
      @app = app
      @config = settings.empty? ? GvlCoz.config : GvlCoz.config.with(settings)
      GvlCoz.send(:boot, @config)
    end

    def call(env)
      Native.followed? ? Servers::Request.call(@app, env, @config) : @app.call(env)
    end
  end
end
