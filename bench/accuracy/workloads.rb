# frozen_string_literal: true

require "bench_native"
require "connection_pool"
require "socket"
require_relative "workload"

# Threads that each compute, wait and compute again. SHAPE: threads, then the three means in ms.
class Requests < Workload
  TARGETS = %i[first_cpu query].freeze

  def start = workers(shape[0]) { request }

  private

  def request
    unit do
      part(:first_cpu)
      part(:query)
      cpu(shape[3])
    end
  end

  def shape = self.class::SHAPE
  def first_cpu = cpu(shape[1], :first_cpu)
  def query = io(shape[2], :query)
end

# The GVL is mostly free.
class Light < Requests
  SHAPE = [2, 2, 16, 2].freeze
end

# The GVL is nearly full.
class Knee < Requests
  SHAPE = [4, 3, 14, 2].freeze
end

# The GVL is full.
class Saturated < Requests
  SHAPE = [8, 3, 6, 2].freeze
end

# The knee, in bursts under a millisecond.
class Fine < Requests
  SHAPE = [4, 0.3, 1.2, 0.2].freeze
end

# The wait is a round trip to another process.
class Remote < Requests
  SHAPE = [4, 1.5, 7, 1].freeze
  SERVER = <<~RUBY
    ARGV.map { |number| IO.new(Integer(number), "r+") }.map do |io|
      Thread.new { io.each_line { |seconds| sleep(Float(seconds)) && io.syswrite(".") } rescue nil }
    end.each(&:join)
  RUBY

  def start
    ours, theirs = Array.new(shape[0]) { UNIXSocket.pair }.transpose
    spawn(RbConfig.ruby, "-e", SERVER, *theirs.map { |io| io.fileno.to_s }, theirs.to_h { |io| [io, io] })
    theirs.each(&:close)
    @sockets = Thread::Queue.new(ours)
    super
  end

  private

  def query
    socket = (Thread.current[:socket] ||= @sockets.pop)
    socket.puts(draw(shape[2], :query) / 1000)
    socket.read(1)
  end
end

# The knee, fed 80 units a second by another process. No speedup can raise its throughput.
class Arrivals < Requests
  SHAPE = Knee::SHAPE
  SENDER = <<~RUBY
    now = -> { Process.clock_gettime(Process::CLOCK_MONOTONIC) }
    trap("PIPE") { exit! }
    now.call.step(by: 1 / 80.0) { |due| sleep([due - now.call, 0].max) && $stdout.syswrite(".") }
  RUBY

  def start
    arrivals = IO.popen([RbConfig.ruby, "-e", SENDER])
    queue = Thread::Queue.new
    workers(1) { queue << GvlCoz.idle { arrivals.read(1) } }
    workers(shape[0]) { GvlCoz.idle { queue.pop } && request }
  end
end

# A producer and a slower consumer.
class Pipeline < Workload
  TARGETS = %i[fetch store].freeze

  def settling = 0.3

  def start
    queue = Thread::SizedQueue.new(4)
    workers(1) do
      cpu(1)
      queue << part(:fetch)
    end
    workers(1) { queue.pop && consume }
  end

  private

  def consume
    unit do
      cpu(2)
      part(:store)
    end
  end

  def fetch = io(5, :fetch)
  def store = io(6, :store)
end

# A wait under a Mutex, and one outside it.
class Locked < Workload
  TARGETS = %i[inside outside].freeze

  def start
    @mutex = Mutex.new
    workers(4) do
      unit do
        cpu(1)
        @mutex.synchronize { part(:inside) }
        part(:outside)
      end
    end
  end

  private

  def inside = io(4, :inside)
  def outside = io(6, :outside)
end

# Six threads share two connections. The first target holds the timed wait, CPU work and an outside wait.
class Pool < Workload
  TARGETS = %i[transaction outside].freeze

  def start
    @pool = ConnectionPool.new(size: 2, timeout: 60) { Object.new }
    workers(6) do
      unit do
        cpu(0.5)
        part(:transaction)
        part(:outside)
      end
    end
  end

  private

  def transaction
    @pool.with do
      cpu(0.5, :transaction)
      io(5, :transaction)
    end
  end

  def outside = io(6, :outside)
end

# One thread takes the GVL in long bursts, and two counted ones need it briefly.
class Hog < Workload
  TARGETS = %i[burst query].freeze

  def slice = 0.8

  def start
    workers(1) do
      part(:burst)
      io(20)
    end
    workers(2) do
      unit do
        cpu(1)
        part(:query)
      end
    end
  end

  private

  def burst = cpu(40, :burst)
  def query = io(4, :query)
end

# C work without the GVL, on as many threads as the smallest machine has cores.
class Unlocked < Workload
  TARGETS = %i[prepare scramble].freeze

  def start
    @scrambles_per_ms = per_millisecond(500_000) { |steps| BenchNative.scramble_without_gvl(steps) }
    workers(2) do
      unit do
        part(:prepare)
        part(:scramble)
      end
    end
  end

  private

  def prepare = cpu(3, :prepare)
  def scramble = BenchNative.scramble_without_gvl((draw(4, :scramble) * @scrambles_per_ms).round)
end

# The knee, with its first CPU work in a C function.
class Extension < Requests
  SHAPE = Knee::SHAPE
  TARGETS = %i[first_cpu].freeze

  def target(_part) = "native:scramble"

  def start
    @scrambles_per_ms = per_millisecond(500_000) { |steps| BenchNative.scramble_with_gvl(steps) }
    super
  end

  private

  def part(name) = send(name)
  def first_cpu = BenchNative.scramble_with_gvl((draw(shape[1], :first_cpu) * @scrambles_per_ms).round)
end

# The knee, with garbage. Its strings are large and empty, so fewer of them save GC time and little else.
# The latest goes in a large cache, which each collection therefore has to look through.
class Garbage < Requests
  SHAPE = [4, 0, 10, 2].freeze
  TARGETS = %i[first_cpu].freeze

  def target(_part) = "gc"

  # Ruby adjusts when it collects over dozens of collections.
  def settling = 0.6
  def slice = 1.0

  def start
    @cache = Array.new(500_000, "kept")
    super
  end

  private

  def part(name) = send(name)
  def first_cpu = draw(20, :first_cpu).round.times { @cache[0] = String.new(capacity: 1 << 20) }
end
