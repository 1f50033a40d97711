# frozen_string_literal: true

require_relative "helper"

# Where the VM is least ready to be watched: at the end of a stack, of a thread and of the process.
class EdgesCheck < SafetyCheck
  in_each_mode :a_stack_overflow_stays_an_exception do |mode|
    assert_equal [true], in_mode(mode, <<~RUBY)
      nested = 200_000.times.reduce([]) { |inner, _| [inner] }
      GC.disable # Ruby itself cannot survive an overflow inside the GC.
      def marked = GvlCoz.latency(:job) { GvlCoz.region(:deep) { GvlCoz.measure { marked } } }
      overflows = ->(&dive) { begin dive.call; false; rescue SystemStackError then true end }
      in_c = ->(count) { Array.new(count) { overflows.call { nested.join } } }
      both = ->(count) { in_c.call(count) << overflows.call { marked } }
      GvlCoz.progress(:job)
      sleep 0.1
      [both.call(2), Thread.new { both.call(20) }.value, Fiber.new { both.call(3000) }.resume].flatten.uniq
    RUBY
  end

  in_each_mode :starting_while_threads_are_dying_is_harmless do |mode|
    assert_equal [[nil], mode.to_s], in_mode(:off, <<~RUBY)
      gate = Thread::Queue.new
      $stderr = Object.new.tap { |slow| slow.define_singleton_method(:write) { |*| gate.pop } }
      dying = Array.new(20) { Thread.new { raise "reported after its block has ended" } }
      wait_until { gate.num_waiting == 20 }
      $stderr = STDERR.reopen(File::NULL)
      GvlCoz.mode = #{mode.inspect}
      GvlCoz.start
      gate.close
      wait_until { GvlCoz.snapshot && dying.none?(&:alive?) }
      GC.start
      [dying.map(&:status).uniq, GvlCoz.mode.tap { findings }]
    RUBY
  end

  in_each_mode :starting_after_the_last_at_exit_block_still_exits_cleanly do |mode|
    assert_equal "done", in_mode(:off, <<~RUBY)
      at_exit do
        GvlCoz.mode = #{mode.inspect}
        $kept = Array.new(50_000) { Mutex.new }
        GvlCoz.latency(:job) { spin_for(0.05) }
      end
      GvlCoz.mode = #{mode.inspect}
      GvlCoz.mode = :off
      "done"
    RUBY
  end
end
