# frozen_string_literal: true

require "test_helper"
require "support/made_up_queue"
require "support/made_up_service"
require "support/replaying"

# Memory, connections and locks, and why a goal cannot be met.
class PlanLimitsTest < GvlCozTest
  include Replaying

  MEGABYTE = 1_000_000
  FORKED = { resident: 400 * MEGABYTE, forked: { shared: 150 * MEGABYTE, parent: 200 * MEGABYTE } }.freeze

  def load(made_up) = GvlCoz::Recording.load(write("made-up.gvlrec", made_up.to_s))
  def queue(**options) = load(MadeUpQueue.new(exponential: false, units: 200, **options))

  def refusal(recording, **goal)
    plan = recording.plan(rate: 100, p95: 1, cores: 2, **goal)

    assert_equal [nil, []], [plan.best, plan.options]
    assert_includes plan.to_s.split.join(" "), plan.warnings.first.message
    plan.warnings.first.to_a.join(": ")
  end

  def test_forked_workers_share_memory_and_a_host_has_only_so_much
    recording = queue(computes: true, server: "Pitchfork::Worker#run", ending: FORKED)
    best = recording.plan(rate: 900, p95: 1, cores: 8, memory: 1, price: 30).best

    assert_equal [4, 3, 950 * MEGABYTE, 120], [best.hosts, best.processes, best.memory, best.cost]
    assert_match(/memory_too_small: One process takes 400 MB/, refusal(recording, memory: 0.3))
  end

  def test_job_runners_share_none_and_a_guess_is_called_one
    jobs, web = %w[Sidekiq Puma].map do |server|
      queue(computes: true, server: "#{server}::Launcher#run", ending: FORKED.slice(:resident))
        .plan(rate: 600, p95: 1, cores: 8)
    end

    assert_equal [8, 3200 * MEGABYTE], [jobs.best.processes, jobs.best.memory]
    assert_match(/^:concurrency: 1$/, jobs.best.configuration.fetch("config/sidekiq.yml"))
    assert_operator web.best.memory, :<, jobs.best.memory
    assert_match(/rough guess/, web.assumptions.last)
  end

  def test_a_limit_on_memory_that_cannot_be_applied_is_said
    assert_includes queue.plan(rate: 10, p95: 1, cores: 1, memory: 1).warnings.map(&:code), "memory_unknown"
  end

  # 1,250 units of 10 ms keep 12.5 threads busy, and each count of threads that is tried stops at 12 or goes on to 16.
  def test_the_connections_are_never_exceeded
    recording = queue(server: "Puma::Server#run")

    assert_includes 13..15, recording.plan(rate: 1000, p95: 0.1, cores: 4, connections: 15).best.connections
    assert_match(/too_few_connections: 12 database connections cannot/, refusal(recording, rate: 1000, connections: 12))
  end

  def test_no_number_of_hosts_makes_one_unit_quicker
    assert_match(/unit_too_slow: .* takes 10.\d ms or more/, refusal(queue, p95: 0.009))
  end

  def test_a_rate_beyond_any_fleet_is_refused
    assert_match(/too_many_hosts/, refusal(queue(mean: 1, computes: true), rate: 1e7, p95: 10))
  end

  def test_a_lock_or_pool_that_caps_a_process_is_named
    { "mutex" => /The lock .* caps each process/, "connection_pool" => /The pool ConnectionPool/ }.each do |name, words|
      recording = stored(name)
      rate = recording.visits.values.first / recording.duration
      plan = recording.plan(rate: 3 * rate, p95: 5, cores: 1)

      assert_operator plan.best.hosts * plan.best.processes, :>=, 4
      assert_match words, plan.warnings.find { _1.code == "capped" }.message
    end
  end

  def test_what_the_recording_leaves_open_is_taken_at_its_worst
    plan = load(MadeUpService.new(locked: true)).plan(rate: 300, p95: 1, cores: 1)

    assert_operator plan.best.hosts * plan.best.processes, :>=, 4
    assert_match(/depends on the size of a lock/, plan.warnings.find { _1.code == "worse_case" }.message)
  end

  def test_a_recording_that_cannot_be_trusted_gives_no_plan
    assert_match(/cannot_replay: Too few units/, refusal(queue(units: 20)))
    assert_match(/cannot_replay: A p95 takes 100 units/, refusal(queue(units: 60)))
    assert_match(/cannot_replay: .*M:N/, refusal(queue(thread_mode: "M:N threads")))
  end

  def test_a_slip_in_the_goal_is_named
    { { rate: 0 } => /rate/, { p95: -1 } => /p95, in seconds/, { cores: 0 } => /cores/, { memory: 4e9 } => /in GB/,
      { spare: 25 } => /fraction/, { rate: Float::NAN } => /rate/, { hosts: 2 } => /hosts/ }.each do |slip, words|
      assert_match words, assert_raises(ArgumentError) { queue.plan(rate: 1, p95: 1, cores: 1, **slip) }.message
    end
  end
end
