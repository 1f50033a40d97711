# frozen_string_literal: true

# A noisy neighbour: one process for each core, and one more. Each by turns rests, computes or sweeps the caches, for
# a few seconds at a time. How much they rest changes every half minute, so that no two recordings have the same load.
require "etc"

MOOD = 30
SEED = Integer(ARGV.fetch(0))

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

def make_noise(random)
  memory = "x" * (32 << 20)
  loop do
    busy = Random.new(SEED + (now / MOOD).floor).rand(0.05..0.75)
    deadline = now + random.rand(0.2..4.0)
    next sleep([deadline - now, 0].max) if random.rand > busy

    sweeps = random.rand < 0.5
    sweeps ? memory.reverse! : 10_000.times.sum while now < deadline
  end
end

(Etc.nprocessors + 1).times { |number| fork { make_noise(Random.new(SEED + number)) } }
Process.waitall
