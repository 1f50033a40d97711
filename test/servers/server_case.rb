# frozen_string_literal: true

require "test_helper"
require_relative "../../examples/shop/script/stack"

# Tests through the example app's real servers, which share one PostgreSQL and one Redis.
class ServerCase < GvlCozTest
  EXE = [RbConfig.ruby, File.join(Processes::ROOT, "exe/gvl_coz")].freeze

  def self.stack
    @stack ||= Shop::Stack.new.tap do |stack|
      Minitest.after_run { stack.stop }
      stack.start
    end
  end

  def teardown
    @daemons&.each(&:stop)
    super
  end

  def stack = ServerCase.stack
  def output = File.join(folder, "output")
  def own(daemon) = daemon.tap { (@daemons ||= []) << daemon }
  def puma(env: {}, **) = own(stack.puma(env: { "SHOP_OUTPUT" => output, **env }, **))
  def sidekiq(env: {}, **) = own(stack.sidekiq(env: { "SHOP_OUTPUT" => output, **env }, **))

  def ctl(*arguments)
    JSON.parse(succeed(*EXE, "ctl", *arguments, "--json", "--dir", output).out).fetch("processes")
  end

  def await_listeners(count)
    wait_until(90) { Dir.glob("control-*/*.pipe", base: output).size >= count }
  end

  def await_log(server, pattern)
    (server.respond_to?(:daemon) ? server.daemon : server).await(pattern.inspect) { server.log[pattern] }
  end

  def recording_to(path, *options) = [*EXE, "record", "-o", path, *options, "--"]
  def units(recording) = recording.to_h[:units].to_h { |row| row.values_at(:label, :units) }.except(nil)

  def load(web, seconds, **) = web.load(seconds, connections: 4, **).tap { |load| assert_equal 0, load.failures }
  def records(path, type) = File.readlines(path).map { |line| JSON.parse(line) }.select { |each| each["type"] == type }
end
