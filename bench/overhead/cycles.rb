# frozen_string_literal: true

# Nanoseconds added to one release and reacquire of the GVL, by each tool in turn, over many rounds.
require "bench_native"
require "gvl_coz"
require_relative "../support"

CYCLES = 4000
ZERO = File.new("/dev/zero")
rounds, thread_count, *peers = ARGV
peers.each { |peer| require peer }

def cycle_time
  buffer = +""
  began = Bench.now
  CYCLES.times { ZERO.pread(1, 0, buffer) }
  (Bench.now - began) / CYCLES * 1e9
end

# gvltools times only the threads that start after it is enabled, so every tool gets a new one.
def on_new_thread(&) = Thread.new(&).value

def with_gvltools
  metrics = [GVLTools::LocalTimer, GVLTools::GlobalTimer, GVLTools::WaitingThreads].each(&:enable)
  on_new_thread { cycle_time }.tap { metrics.each(&:disable) }
end

def with_gvl_timing
  time = nil
  on_new_thread { GVLTiming.measure { time = cycle_time } }
  time
end

def with_gvl_coz
  GvlCoz.start
  on_new_thread { cycle_time }.tap { GvlCoz.stop }
end

tools = { "bare" => -> { on_new_thread { cycle_time } },
          "empty hook" => -> { BenchNative.with_empty_hook { on_new_thread { cycle_time } } },
          "gvl_coz" => -> { with_gvl_coz } }
peers.each { |peer| tools[peer] = -> { send(:"with_#{peer}") } }

sleepers = Array.new(Integer(thread_count) - 1) { Thread.new { sleep } }
Thread.pass until sleepers.all?(&:stop?)
timings = Array.new(Integer(rounds)) { tools.to_a.shuffle.to_h.transform_values(&:call) }
added = tools.keys.to_h { |tool| [tool, Bench.median(timings.map { |round| round[tool] - round["bare"] })] }
puts JSON.generate(added.merge("bare" => Bench.median(timings.map { |round| round["bare"] })))
