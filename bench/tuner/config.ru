# frozen_string_literal: true

require_relative "app"

use GvlCoz::Middleware
run(lambda do |env|
  Tuned.work(Float(env["QUERY_STRING"])) unless env["PATH_INFO"] == "/up"
  [200, {}, ["done"]]
end)
