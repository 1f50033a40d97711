# frozen_string_literal: true

# How much each sampler slows a CPU-bound thread, at one sample a millisecond.
require "gvl_coz"
require_relative "../support"

NATIVE = GvlCoz.const_get(:Native)
rounds, *peers = ARGV
peers.each { |peer| require peer }

def fibonacci(number) = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2)

# The nap lets a sampler that follows the GVL see this thread acquire it.
def work_time
  sleep 0.001
  began = Bench.now
  fibonacci(29)
  Bench.now - began
end

# The sampler alone: a whole profile would add its delays.
def with_gvl_coz
  NATIVE.begin_profile
  problem = NATIVE.start_sampling(false)
  raise problem if problem

  work_time.tap { raise "nothing was sampled" if NATIVE.calls(1).size < 10 }
ensure
  NATIVE.end_profile
end

def with_stackprof
  StackProf.start(mode: :wall, interval: 1000)
  work_time.tap { StackProf.stop && StackProf.results }
end

def with_vernier
  time = nil
  Vernier.profile(interval: 1000) { time = work_time }
  time
end

3.times { work_time }
tools = ["gvl_coz", *peers].to_h { |tool| [tool, -> { send(:"with_#{tool}") }] }.merge("bare" => -> { work_time })
timings = Array.new(Integer(rounds)) { tools.to_a.shuffle.to_h.transform_values(&:call) }
ratios = (tools.keys - ["bare"]).to_h { |tool| [tool, timings.map { |round| round[tool] / round["bare"] }] }
puts JSON.generate(ratios.transform_values { |all| Bench.median(all) - 1 })
