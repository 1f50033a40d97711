# frozen_string_literal: true

# Prints samples of the seconds that gvl_coz adds to a request while it is off: the middleware and the
# controller's hooks, around work that does nothing.
require File.expand_path("config/environment")

CALLS = 100_000
hooks = GvlCoz.const_get(:Integrations)
plain = Class.new do
  attr_reader :request

  def self.log_process_action(_payload) = nil
  def initialize = @request = ActionDispatch::Request.new({})
  def process_action(*) = nil
  def append_info_to_payload(_payload) = nil

  def call(payload)
    process_action("show")
    append_info_to_payload(payload)
    self.class.log_process_action(payload)
  end
end
hooked = Class.new(plain).include(hooks::ControllerHook).extend(hooks::LogHook)

time = lambda do |app|
  env = {}
  began = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
  CALLS.times { app.call(env) }
  (Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) - began) / CALLS
end
apps = [GvlCoz::Middleware.new(hooked.new), plain.new]
puts Array.new(25) { apps.map(&time).reduce(:-) }.last(20).to_json
