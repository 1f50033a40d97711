# frozen_string_literal: true

# What the timers add to each GVL cycle beside other tools, and what marks cost while nothing runs.
require_relative "peers"

PEERS = %w[gvltools gvl_timing].freeze
TRACERS = %w[vernier gvl-tracing].freeze
SAMPLERS = %w[stackprof vernier].freeze
THREAD_COUNTS = [1, 10, 100, 1000].freeze
FLAT = 1.15
UNBUNDLED = Bench::Peers.environment.freeze

def available?(peer) = Bench::Peers.available?(peer)

def ratio_goal(goal, ratio, limit)
  { goal:, measured: ratio ? "#{ratio.round(2)} times" : "no peer", met: ratio&.<=(limit) }
end

def recorder_goals(costs, short, long)
  cheaper = costs.values_at(*TRACERS.map(&:to_sym)).compact.min
  [ratio_goal("blame adds at most 25% to the timers", costs[:"blame, on top"] / costs[:timers], 0.25),
   ratio_goal("recording: at most a tenth of the cheaper tracer", cheaper && (costs[:recording] / cheaper), 0.1),
   ratio_goal("with stacks: at most a third", cheaper && (costs[:"with stacks"] / cheaper), 1 / 3.0),
   { goal: "at most 32 bytes of file a cycle", measured: long[:bytes].round(1), met: long[:bytes] <= 32 },
   ratio_goal("the same peak memory after 10 million cycles as after 1", long[:peak] / short[:peak], 1.05)]
end

peers = PEERS.select { |peer| available?(peer) }
rounds = Bench.full? ? 1000 : 200

cycles = THREAD_COUNTS.to_h do |threads|
  [threads, Bench.child("overhead/cycles.rb", rounds, threads, *peers, limit: 300, env: UNBUNDLED)]
end
marks = { "interpreter" => [], "YJIT" => ["--yjit"] }.transform_values do |flags|
  Bench.child("overhead/marks.rb", rounds, limit: 300, flags:)
end
sampling = Bench.child("overhead/sampling.rb", rounds, *SAMPLERS.select { |peer| available?(peer) },
                       limit: 600, flags: ["--yjit"], env: UNBUNDLED)
recorder = Bench.child("overhead/recorder.rb", rounds, *TRACERS.select { |peer| available?(peer) },
                       limit: 900, env: UNBUNDLED)
growth_of_recording = [1, 10].map { |millions| Bench.child("overhead/long_recording.rb", millions, limit: 300) }

puts "Nanoseconds that blame and the recorder add to a cycle, beside other tracers", ""
Bench.table(recorder.keys, [recorder.values.map(&:round)])
Bench.table(["cycles recorded", "bytes of file a cycle", "peak memory, MB", "dropped"],
            growth_of_recording.map { |run| run.values_at(:cycles, :bytes, :peak, :dropped).map { _1.round(1) } })
puts "What sampling every millisecond adds to a CPU-bound thread under YJIT", ""
Bench.table(sampling.keys, [sampling.values.map { |added| format("%+.1f%%", added * 100) }])
puts "Nanoseconds for a bare GVL release and reacquire, and what each tool adds", ""
Bench.table(["live threads", *cycles[1].keys], cycles.map { |threads, row| [threads, *row.values.map(&:round)] })
puts "Nanoseconds for a mark while nothing runs, and its ratio to an empty method that yields", ""
Bench.table(["", *marks["YJIT"].keys], marks.map do |mode, row|
  [mode, *row.values.map { |cost| format("%<nanoseconds>.0f (%<ratio>.2f)", cost) }]
end)

ours = cycles.transform_values { |row| row[:gvl_coz] }
rival = peers.include?("gvltools") ? :gvltools : :"empty hook"
against_rival = cycles.values.map { |row| row[:gvl_coz] / row[rival] }.max
# Each thread count runs in its own process, so the machine's speed is divided out.
growth = (ours[1000] / cycles[1000][:bare]) / (ours[1] / cycles[1][:bare])
costs = marks.values.flat_map(&:values)
ratio, allocations = %i[ratio allocations].map { |key| costs.map { |cost| cost[key] }.max }
goals = [{ goal: "timers add at most 0.75 of what #{rival} does", measured: "#{against_rival.round(2)} times",
           met: against_rival <= 0.75 },
         { goal: "flat from 1 to 1,000 threads", measured: "#{growth.round(2)} times", met: growth <= FLAT },
         { goal: "a mark costs at most twice an empty method", measured: "#{ratio.round(2)} times", met: ratio <= 2 },
         { goal: "a mark allocates nothing", measured: "#{allocations} objects", met: allocations.zero? },
         { goal: "sampling adds at most 2%", measured: "#{(sampling[:gvl_coz] * 100).round(1)}%",
           met: sampling[:gvl_coz] <= 0.02 }]
goals += recorder_goals(recorder, *growth_of_recording)
Bench.goals(goals)
Bench.save("overhead", cycles:, marks:, sampling:, recorder:, growth_of_recording:, goals:)
