# frozen_string_literal: true

require "objspace"
require "timeout"
require_relative "belongings"
require_relative "costs"
require_relative "forking"

module Stress
  # What the stressed program does. Each act takes a number, and its result depends on nothing else.
  class Acts
    include Belongings
    include Costs
    include Forking

    WEIGHTS = { share_work: 4, raise_into: 6, kill: 6, time_out: 3, die: 4, fork_child: 40, daemonize: 6,
                signal: 3, fibers: 3, make_procs: 3, pipe: 3, recurse: 1, compact: 1, stress_gc: 1,
                reuse_descriptors: 4, handle_faults: 2, limit_file_size: 3, fork_masked: 3, keep_alive: 2,
                chain_aliases: 4, crowd: 1, switch_beside_hogs: 1 }.freeze

    # The marks and switches come from `gem`, which does nothing in the run without it.
    def initialize(gem)
      @gem = gem
      @trapped = Thread::Queue.new
      trap(:USR1) do
        gem.switch
        @trapped << :trapped
      end
    end

    def share_work(number)
      queue = Thread::SizedQueue.new(2)
      mutex = Thread::Mutex.new
      total = 0
      workers = Array.new(3) do
        Thread.new do
          while (item = queue.pop)
            @gem.unit { mutex.synchronize { total += compute(item).tap { Thread.pass } } }
          end
        end
      end
      8.times { queue << (number + _1) }
      queue.close
      workers.each(&:join)
      total
    end

    def raise_into(number)
      victim(number) { _1.raise(IOError, "raised #{number}") }
    end

    def kill(number) = victim(number, &:kill)

    def time_out(number)
      Timeout.timeout(0.001) { loop { number.even? ? nap : compute(number).then { Thread.pass } } }
    rescue Timeout::Error
      :timed_out
    end

    def die(number)
      Thread.new do
        Thread.current.report_on_exception = false
        Thread.current.name = "dying \"#{number}\"\n\xFF"
        @gem.unit { number.even? ? raise(IOError, compute(number).to_s) : Thread.exit }
      end.value
    rescue IOError => e
      e.message
    end

    def signal(_number)
      Process.kill(:USR1, Process.pid)
      @trapped.pop
    end

    def fibers(number)
      Thread.new do
        Fiber.new { @gem.unit { @gem.region { Fiber.yield } } }.resume
        values = Enumerator.new { |out| 20.times { |step| @gem.region { out << compute(number + step, 20) } } }
        Array.new(20) { values.next }.sum
      end.value
    end

    # The VM's stack is inconsistent while a block's variables move to the heap.
    def make_procs(number) = Array.new(300) { escape(number.to_s).call }.uniq

    def pipe(number)
      IO.pipe do |reader, writer|
        thread = Thread.new { 3.times { |step| @gem.region { writer.puts(number + step) } } }
        Array.new(3) { @gem.idle { reader.gets } }.tap { thread.join }
      end
    end

    def recurse(number)
      deeper = ->(depth) { deeper.call(depth + 1) }
      deeper.call(number)
    rescue SystemStackError
      :too_deep
    end

    def compact(number) = Thread.new { compute(number) }.tap { GC.compact if number.even? }.value

    def stress_gc(number)
      GC.stress = 1 # Minor collections, since major ones would leave time for little else.
      Thread.new { @gem.unit { compute(number).to_s } }.value
    ensure
      GC.stress = false
    end

    def dump_heap(number)
      File.open(File::NULL, "w") { ObjectSpace.dump_all(output: _1) } if (number % 8).zero?
      :dumped
    end

    # Before 4.0, Ruby itself can deadlock if their threads sleep, or if one collects as another ends.
    def ractors(number)
      all = Array.new(RUBY_VERSION < "4" ? 1 : 2) do
        Ractor.new(number) { |seed| Array.new(3000) { (seed + _1).to_s }.sum(&:size) }
      end
      compute(number)
      all.map { _1.respond_to?(:value) ? _1.value : _1.take }.tap { sleep 0.001 until Ractor.count == 1 }
    end

    private

    def compute(number, steps = 400) = @gem.region { (1..steps).reduce(number) { |sum, i| ((sum * 31) + i) % 65_521 } }
    def nap = @gem.unit { @gem.region { sleep 0.0003 } }

    def escape(text)
      text =~ /\d/
      [1].map { [2].map { [3].map { proc { text } } } }.flatten.first
    end

    def victim(number)
      story = Thread::Queue.new
      thread = Thread.new do
        story << :started
        loop { [-> { nap }, -> { Thread.pass }, -> { @gem.idle { sleep } }][number % 3].call }
      rescue IOError => e
        e.message
      ensure
        story << :ensured
      end
      story.pop
      Thread.pass if number.odd?
      yield thread
      [thread.value, story.pop]
    end
  end
end
