# frozen_string_literal: true

require "gvl_coz"
require "tmpdir"
require_relative "cells"
require_relative "../test/support/made_up_queue"
require_relative "../test/support/queueing_theory"

module Bench
  # Plans for made-up fleets whose p95 and fewest hosts are known exactly. Every process has one unit at a time.
  module Theory
    MEAN = 0.01
    SPARE = 1.25

    # A server, whether service is exponential, the cores of a host, the rate, and the p95.
    CASES = [["Pitchfork", true, 1, 500, 0.1], ["Pitchfork", true, 1, 50_000, 0.06],
             ["Pitchfork", false, 1, 5000, 0.04],
             ["Pitchfork", true, 4, 10_000, 0.04], ["Pitchfork", true, 16, 100_000, 0.035],
             ["Pitchfork", true, 64, 1_000_000, 0.032], ["Resque", true, 2, 1000, 0.035],
             ["Resque", true, 8, 20_000, 0.032]].freeze

    module_function

    def run
      rows = Dir.mktmpdir { |folder| CASES.map { |one| trial(File.join(folder, "queue.gvlrec"), one) } }
      Bench.table(["queue", "cores", "rate", "goal, ms", "hosts", "fewest", "p95, ms", "exact"], rows.map { line(_1) })
      Bench.goals(goals(rows))
      Bench.save("queues", { rows:, goals: goals(rows) })
    end

    def goals(rows)
      near = ->(one, other) { (one.fdiv(other) - 1).abs <= 0.1 }
      [Cells.share("the set-up meets the exact p95", rows, 1) { _1[:exact] <= _1[:goal] },
       Cells.share("and with all of its spare, within 2%", rows, 1) { _1[:at_peak] <= _1[:goal] * 1.02 },
       Cells.share("its hosts are within 10% of the fewest", rows, 1) { near[_1[:hosts], _1[:fewest]] },
       Cells.share("its p95 is within 10% of the exact one", rows, 1) { near[_1[:p95], _1[:exact]] }]
    end

    def line(row)
      goal, p95, exact = row.values_at(:goal, :p95, :exact).map { |seconds| (seconds * 1000).round(1) }
      [*row.values_at(:queue, :cores, :rate), goal, *row.values_at(:hosts, :fewest), p95, exact]
    end

    def trial(path, (server, exponential, cores, rate, goal))
      File.binwrite(path, MadeUpQueue.new(exponential:, computes: true, server: "#{server}::Worker#run").to_s)
      best = GvlCoz::Recording.load(path).plan(rate:, p95: goal, cores:).best
      one_queue = server == "Resque"
      exact = lambda { |hosts, processes, own|
        p95(exponential, one_queue ? [1, hosts * processes] : [hosts, processes], own)
      }
      { queue: "M/#{exponential ? "M" : "D"}/#{cores == 1 ? 1 : "c"}, #{one_queue ? "one for all" : "one a host"}",
        cores:, rate:, goal:, hosts: best.hosts, fewest: (1..20_000).bsearch { exact[_1, cores, rate * SPARE] <= goal },
        p95: best.p95.value, exact: exact[best.hosts, best.processes, rate],
        at_peak: exact[best.hosts, best.processes, rate * SPARE] }
    end

    def p95(exponential, (queues, servers), rate)
      load = rate * MEAN / queues
      MEAN * (exponential ? QueueingTheory.exponential_p95(servers, load) : QueueingTheory.fixed_p95(load))
    end
  end
end

Bench::Theory.run
