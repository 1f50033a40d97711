# frozen_string_literal: true

# Nanoseconds added to one release and reacquire of the GVL, by each tool in turn, over many rounds.
require "bench_native"
require "gvl_coz"
require_relative "cycle"

rounds, thread_count, *peers = ARGV
peers.each { |peer| require peer }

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
puts JSON.generate(added_times(tools, Integer(rounds)))
