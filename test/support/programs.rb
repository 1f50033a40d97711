# frozen_string_literal: true

require "connection_pool"
require "monitor"
require "socket"
require "timeout"
require_relative "work"

# Programs of real threads, whose answers arithmetic gives. test/fixtures/recordings/ has a recording of each.
class Programs
  include Work

  SECONDS = Hash.new(0.8).merge(hog: 5, nearly_full: 1.5, no_idle_marks: 1.2, killed_workers: 1,
                                overloaded: 2).freeze

  # Two things, taken and returned under a Monitor.
  class HandMadePool
    def initialize
      @monitor = Monitor.new
      @returned = @monitor.new_cond
      @free = %i[one two]
    end

    def take = @monitor.synchronize { @returned.wait_while { @free.empty? }.then { @free.pop } }
    def give(thing) = @monitor.synchronize { @free.push(thing) && @returned.signal }
  end

  # Four threads for each of `capacity` places. A unit is 4 ms inside and 2 ms outside.
  module Bottlenecks
    def mutex = Mutex.new.then { |lock| bottleneck(1) { |inside| lock.synchronize(&inside) } }

    def nested_locks
      outer, inner = Array.new(2) { Mutex.new }
      bottleneck(1) { |inside| outer.synchronize { inner.synchronize(&inside) } }
    end

    def locked_by_hand
      lock = Mutex.new
      bottleneck(1) { |inside| lock.lock.then { inside.call }.then { lock.unlock } }
    end

    def connection_pool
      shared = pool(2)
      bottleneck(2) { |inside| shared.with { inside.call } }
    end

    def queue_as_pool
      queue = Thread::Queue.new(%i[one two])
      bottleneck(2) { |inside| queue << queue.pop.tap { inside.call } }
    end

    private

    def bottleneck(capacity, &guard)
      workers(4 * capacity) { job { guard.call(-> { part(:inside, 4) }).then { part(:outside, 2) } } }
    end
  end

  # Threads that wait for each other, or for the GVL.
  module Dependencies
    def slow_consumer
      queue = Thread::SizedQueue.new(4)
      workers(1) { queue << part(:fetch, 3) }
      workers(1) { queue.pop && job { part(:store, 4) } }
    end

    def starved_consumer
      queue = Thread::Queue.new
      workers(1) { queue << part(:fetch, 4) }
      workers(1) { queue.pop && part(:store, 1) && GvlCoz.progress(:job) }
    end

    def fan_out = workers(1) { job { [Thread.new { part(:slow, 8) }, Thread.new { part(:quick, 2) }].each(&:join) } }
    def full_gvl = workers(8) { nap(2) && compute(2) && GvlCoz.progress(:job) }
    def timeouts = workers(2) { job { Timeout.timeout(0.05) { part(:db, 4) } } }

    def hog
      workers(1) { job(label: "export") { compute(400) } }
      workers(8) { job(label: "show") { nap(5) } }
    end

    def killed_workers
      lock = Mutex.new
      workers(6) { job { part(:outside, 8).then { lock.synchronize { part(:inside, 4) } } } }
    end
  end

  # Where there are two threads, each has one of the pool's two for 4 ms in 6.
  module Pools
    def roomy_pool
      shared = pool(2)
      workers(2) { job { shared.with { shared.with { nap(4) } }.then { nap(2) } } }
    end

    def pool_sized_by_threads
      ENV["RAILS_MAX_THREADS"] = "2"
      roomy_pool
    end

    # Whoever gives one back takes it again before it next releases the GVL, so seven threads never finish a unit.
    def starving_pool
      shared = pool(3)
      workers(10) { job { shared.with { part(:inside, 5) } } }
    end

    def roomy_queue
      queue = Thread::Queue.new(%i[one two])
      workers(2) { job { (queue << queue.pop.tap { nap(4) }) && nap(2) } }
    end

    def hand_made_pool
      shared = HandMadePool.new
      workers(2) { job { shared.give(shared.take.tap { nap(4) }) && nap(2) } }
    end

    def emptied_queues
      waited_for, swept = Array.new(2) { Thread::Queue.new }
      workers(1) { waited_for.pop }
      workers(1) { sleep(0.1) && swept.clear }
      workers(2) { job { (waited_for << 1) && nap(2) && (swept << 1) && nap(2) } }
    end
  end

  # Closed loops and arrivals, with as few marks as programs really have.
  module Traffic
    def nearly_full
      fed(6, -> { 0.004 }) { GvlCoz.latency(:steady) { GvlCoz.region(:db) { sleep 0.02 } } }
      fed(2, -> { -0.004 * Math.log(1 - rand) }) { GvlCoz.latency(:random) { part(:db, 6) } }
      fed(1, -> { 0.008 }) { part(:db, 5) && GvlCoz.progress(:counted) }
    end

    def thinking_and_fetching
      reader, writer = IO.pipe
      writer.write("." * 60_000)
      workers(2) { sleep(rand(0.001..0.009)) && GvlCoz.latency(:thinking) { nap(4) } }
      workers(2) { GvlCoz.idle { reader.sysread(1) } && GvlCoz.latency(:fetching) { nap(2) } }
    end

    def thread_per_arrival = workers(1) { sleep(0.005) && Thread.new { GvlCoz.latency(:request) { part(:db, 12) } } }

    def no_idle_marks
      queue = Thread::Queue.new
      every(0.01) { queue << :job }
      workers(2) { queue.pop && GvlCoz.latency(:fed) { sleep rand(0.002..0.006) } }
      every(0.01) { GvlCoz.latency(:ticking) { sleep rand(0.001..0.007) } }
    end

    def two_clients
      requests = Thread::Queue.new
      workers(2) { Thread::Queue.new.tap { |reply| requests << [reply, now] }.pop }
      workers(4) do
        reply, arrived_at = GvlCoz.idle { requests.pop }
        reply << GvlCoz.latency(:request, arrived_at:) { part(:db, 5) }
      end
    end

    private

    def every(period) = background { now.step(by: period) { |due| sleep([due - now, 0].max) && yield } }

    def fed(count, pause)
      queue = Thread::Queue.new
      workers(1) { queue << sleep(pause.call) }
      workers(count) { queue.pop && yield }
    end
  end

  # Where the obvious reading gives a wrong cause or fix.
  module Misleading
    def paced = workers(1) { job { compute(1) } && nap(9) }
    def overloaded = fed_on_time(0.004, 2) { part(:db, 12) }

    def killed_in_a_queue
      queue = Thread::Queue.new(%i[one two])
      workers(8) { job { nap(2) && (queue << queue.pop.tap { nap(4) }) } }
    end

    def two_pools
      first, second = [2, 3].map { |size| pool(size) }
      workers(10) do
        job do
          first.with { nap(3) }
          second.with { nap(6) }
        end
      end
    end

    def own_client
      socket, theirs = UNIXSocket.pair
      echo = "$stdout.sync = true; puts while gets && sleep(0.001)"
      Process.detach(spawn(RbConfig.ruby, "--disable-all", "-e", echo, in: theirs, out: theirs, err: File::NULL))
      ask(socket)
      workers(1) { job { nap(2) && ask_often(socket) } }
    end

    private

    def ask_often(socket) = 8.times { ask(socket) }

    def ask(socket)
      socket.write("?\n")
      socket.gets
    end

    def fed_on_time(period, count, &)
      queue = Thread::Queue.new
      every(period) { queue << now }
      workers(count) { job(arrived_at: GvlCoz.idle { queue.pop }, &) }
    end
  end

  KILLED_WHILE_RECORDED = %i[killed_workers killed_in_a_queue].freeze
  NAMES = [Bottlenecks, Dependencies, Pools, Traffic, Misleading].each { include _1 }
                                                                 .flat_map(&:instance_methods).sort.freeze

  # `slower` stretches the naps and the recording alike, which makes the machine's delays a smaller part of them.
  def initialize(slower: 1)
    @slower = slower
  end

  def record(name, **)
    seconds = SECONDS[name] * @slower
    return GvlCoz.record(**) { run(name, seconds).then { stop_threads } } if KILLED_WHILE_RECORDED.include?(name)

    run(name, 0.05 * @slower)
    GvlCoz.record(**) { sleep seconds }
  ensure
    stop_threads
    ENV.delete("RAILS_MAX_THREADS")
  end

  private

  def run(name, seconds) = public_send(name).then { sleep seconds }
  def nap(milliseconds) = sleep(milliseconds * @slower * rand(0.8..1.2) / 1000)
  def part(name, milliseconds) = GvlCoz.region(name) { nap(milliseconds) }
  def job(**, &) = GvlCoz.latency(:job, **, &)
  def pool(size) = ConnectionPool.new(size:, timeout: 60) { Object.new }
end
