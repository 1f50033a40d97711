# frozen_string_literal: true

# What thousands of idle threads add to the CPU time of each mode.
require_relative "support"

MODES = %w[off measure record experiment].freeze
IDLE_THREADS = 5000
LIMIT = 1.25

seconds, repeats = Bench.full? ? [20, 3] : [5, 1]
costs = MODES.to_h do |mode|
  pairs = Array.new(repeats) do
    [0, IDLE_THREADS].map { |idle| Bench.child("idle/serve.rb", mode, idle, seconds, limit: 120).fetch(:cpu) }
  end
  [mode, pairs.transpose.map { |times| Bench.median(times) }]
end
ratios = costs.transform_values { |alone, beside| beside / alone }

puts "Microseconds of the process's CPU time for a job, starting and stopping included", ""
Bench.table(["mode", "no idle threads", "#{IDLE_THREADS} idle threads", "ratio"],
            costs.map { |mode, times| [mode, *times.map { (_1 * 1e6).round }, ratios[mode].round(2)] })

# Idle threads cost Ruby and the kernel something too, which `off` shows.
worst = ratios.values.max / ratios.fetch("off")
goals = [{ goal: "idle threads add at most a quarter to any mode", measured: "#{worst.round(2)} times",
           met: worst <= LIMIT }]
Bench.goals(goals)
Bench.save("idle", costs:, goals:)
