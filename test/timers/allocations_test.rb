# frozen_string_literal: true

require "test_helper"

# Lane: alone
class AllocationsTest < GvlCozTest
  def test_allocations_are_counted_by_size_beside_the_wait_for_gc
    GvlCoz.start(allocations: true)
    began = now
    earlier = GvlCoz.snapshot
    collected = GC.total_time
    50_000.times { "x" * 40 }
    20_000.times { "x" * 200 }
    beside_a_waiter { GC.start }
    by_ruby = (GC.total_time - collected) / 1e9
    interval = GvlCoz.snapshot - earlier
    allocations = interval.allocations

    assert_in_delta 50_000, allocations["size80"], 3000
    assert_in_delta 20_000, allocations.to_h.fetch(:size320), 3000
    assert_includes (by_ruby / 2)..(now - began), allocations.gc
    assert_operator allocations.gc_waited, :>, 0
    assert_nil interval.blame
  end

  def test_a_profile_reports_blame_and_allocations_without_its_own_delays
    workers(3) { GvlCoz.latency(:job, label: "job") { Array.new(3000) { "x" * 40 }.then { sleep 0.001 } } }
    profile = GvlCoz.profile(targets: ["gc"], output: File.join(folder, "p.jsonl")) { sleep 1.5 }
    report = GvlCoz::Profile.load(File.join(folder, "p.jsonl")).to_h
    # How long hand-overs take is up to the machine.
    worst = report[:blame].find { |row| row[:holder] != "(hand-over)" }

    assert_includes [%w[(gc) job], %w[job job]], worst.values_at(:holder, :victim)
    # The threads are busy before counting starts, which puts the two a little apart. A delay would be far more.
    assert_in_epsilon report[:threads].sum { |row| row[:waited] }, report[:blame].sum { |row| row[:seconds] }, 0.02
    assert_match(/^  gc .*^GC ran for .* size80.*^Who made whom wait/m, profile.to_s)
  end
end
