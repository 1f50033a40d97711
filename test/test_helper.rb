# frozen_string_literal: true

require "json"
require "minitest/autorun"
require "timeout"
require "tmpdir"
require "gvl_coz"
require_relative "support/processes"
require_relative "support/work"

# A warning from the gem's own Ruby fails the test that caused it.
Warning.singleton_class.prepend(Module.new do
  def warn(message, ...)
    message.start_with?(File.join(Processes::ROOT, "lib")) ? raise(message) : super
  end
end)

# Objects that the extension fails to pin show up as crashes after this.
GC.verify_compaction_references(expand_heap: true, toward: :empty)

class GvlCozTest < Minitest::Test
  include Processes
  include Work

  TIME_LIMIT = 150
  FIXTURES = File.join(__dir__, "fixtures")
  NATIVE = GvlCoz.const_get(:Native)

  # Not Timeout, whose thread wakes at a finished test's deadline, in the middle of a later one.
  def run
    test = Thread.current
    watchdog = Thread.new { sleep(time_limit).then { test.raise(Timeout::Error, "no end after #{time_limit} s") } }
    Thread.pass until watchdog.stop?
    super
  ensure
    watchdog.kill.join
  end

  def teardown
    stop_threads
    GvlCoz.stop
    FileUtils.remove_entry(@folder) if @folder

    refute_predicate NATIVE, :hook_installed?, "the test left the VM hook installed"
  end

  def time_limit = TIME_LIMIT
  def folder = @folder ||= Dir.mktmpdir("gvl coz é")
  def codes(profile) = profile.warnings.map(&:code)

  def write(name, content)
    File.join(folder, name).tap { |path| File.binwrite(path, content) }
  end
end
