# frozen_string_literal: true

# A cycle is one release and reacquire of the GVL.
require_relative "../support"

ZERO = File.new("/dev/zero")

def cycle_time(cycles = 4000)
  buffer = +""
  began = Bench.now
  cycles.times { ZERO.pread(1, 0, buffer) }
  (Bench.now - began) / cycles * 1e9
end

# gvltools times only the threads that start after it is enabled, so every tool gets a new one.
def on_new_thread(&) = Thread.new(&).value

# The tools take turns in random order. Yields each round, for more differences than those from "bare".
def added_times(tools, rounds)
  timings = Array.new(rounds) { tools.to_a.shuffle.to_h.transform_values(&:call) }
  differences = timings.map do |round|
    round.transform_values { |time| time - round["bare"] }.merge(round.slice("bare"), block_given? ? yield(round) : {})
  end
  (tools.keys | differences.first.keys).to_h { |tool| [tool, Bench.median(differences.map { |round| round[tool] })] }
end
