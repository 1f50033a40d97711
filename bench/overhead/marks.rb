# frozen_string_literal: true

# What each mark costs while nothing runs, beside an empty method that yields.
require "gvl_coz"
require_relative "../support"

CALLS = 20_000

# The yardstick.
module Empty
  def self.call(_name) = yield
end

CASES = { "empty method" => "Empty.call(:name) { 1 }", "progress" => "GvlCoz.progress(:name)",
          "latency" => "GvlCoz.latency(:name) { 1 }", "region" => "GvlCoz.region(:name) { 1 }",
          "region, String" => "GvlCoz.region('name'.freeze) { 1 }",
          "idle" => "GvlCoz.idle { 1 }", "begin_unit" => "GvlCoz.begin_unit(:name)" }.freeze

# The call is written into its loop, since a block around it would cost more than the call itself.
loops = CASES.transform_values do |call|
  eval("->(count) { #{call} while (count -= 1) >= 0 }", binding, __FILE__, __LINE__) # rubocop:disable Security/Eval
end
loops.each_value { |each| 100.times { each.call(10) } }

def cost(calls)
  began = Bench.now
  allocated = GC.stat(:total_allocated_objects)
  calls.call(CALLS)
  [GC.stat(:total_allocated_objects) - allocated, (Bench.now - began) / CALLS * 1e9]
end

rounds = Array.new(Integer(ARGV.fetch(0))) { loops.to_a.shuffle.to_h.transform_values { |calls| cost(calls) } }
results = CASES.keys.to_h do |name|
  [name, { nanoseconds: Bench.median(rounds.map { |round| round[name].last }),
           ratio: Bench.median(rounds.map { |round| round[name].last / round["empty method"].last }),
           allocations: Bench.median(rounds.map { |round| round[name].first }) }]
end
puts JSON.generate(results)
