# frozen_string_literal: true

module Stress
  # Stands in for the Switcher in the runs without the gem.
  class NoGem
    def unit = yield
    def region = yield
    def idle = yield
    def forked(_seed) = nil
    def switch = nil
    def enter(_mode) = nil
    def delay(_aim) = nil
    def counts = [0, 0]

    # It has the Switcher's rhythm: work and a wait for a thread, as in a switch, and then a moment's sleep.
    def keep_switching
      loop do
        Thread.new { nil }.join
        Array.new(10_000, &:to_s)
        sleep rand(0.001)
      end
    end
  end

  # The threads that run beside the acts, and until the process ends.
  module Background
    module_function

    def start(gem)
      work = { "busy" => -> { keep_the_hooks_busy(gem) }, "switching" => -> { gem.keep_switching } }
      (work.to_a * 2).each do |name, body|
        thread = Thread.new { body.call }
        thread.name = name
        thread.abort_on_exception = true
      end
    end

    # A short string is inside Ruby's heap, where another thread's compaction makes the read fail with EFAULT.
    def keep_the_hooks_busy(gem)
      zero = File.new("/dev/zero")
      buffer = String.new(capacity: 2048)
      loop { gem.unit { 30.times { zero.pread(1024, 0, buffer) }.then { gem.region { sleep 0.001 } } } }
    end
  end
end
