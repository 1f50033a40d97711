# frozen_string_literal: true

require "test_helper"

# Real threads, with wide margins around truths that arithmetic gives. bench/ has the fine figures.
# Lane: sleeping
class ExperimentsTest < GvlCozTest
  def test_a_wait_that_is_most_of_each_unit
    workers(4) { GvlCoz.latency(:job, label: "slow") { GvlCoz.region(:db) { sleep 0.016 }.then { sleep 0.004 } } }
    profile = profile_until_narrow(["region:db"], reach: 0.06)
    db = profile.predict("region:db")

    assert_in_delta 0.66, db.throughput.change, 0.2
    assert_in_delta(-0.4, db.latency.mean.change, 0.1)
    assert_in_delta(-0.4, profile.predict("region:db", label: "slow").latency.p50.change, 0.1)
    assert_equal :helps, db.verdict
    assert_in_delta 0.8, profile.ranking.first.share, 0.1
  end

  def test_arrivals_at_their_own_pace_give_no_gain
    queue = Thread::Queue.new
    background { now.step(by: 0.005) { |due| sleep([due - now, 0].max).then { queue << 1 } } }
    workers(4) { GvlCoz.idle { queue.pop }.then { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.004 } } } }
    profile = profile_until { |so_far| so_far.predictions.any? { _1.verdict != :inconclusive } }
    prediction = profile.predict("region:db")

    assert_equal [:arrival_limited, nil, nil],
                 [prediction.verdict, prediction.throughput.change, prediction.latency.p95.change]
    assert_includes codes(profile), "arrival_limited"
    assert_in_delta 200, prediction.throughput.baseline, 30
  end

  def test_delays_stay_out_of_the_threads_figures
    workers(1) { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.005 } } }
    background("bystander") { loop { sleep 0.005 } }
    row = GvlCoz.profile(speedups: [0.9]) { sleep 3 }.threads.find { |thread| thread.name == "bystander" }

    assert_includes 0.005..0.009, row.wall / row.releases
  end

  def test_a_run_is_never_silently_empty
    assert_equal %w[no_progress_points no_targets], codes(GvlCoz.profile { nil })

    workers(1) { GvlCoz.latency(:job) { GvlCoz.region(:db) { sleep 0.002 } } }
    profile = GvlCoz.profile(targets: %w[region:db region:bd]) { sleep 0.3 }

    assert_equal %w[target_never_entered run_too_short], codes(profile)
    assert_equal %i[inconclusive inconclusive], profile.predictions.map(&:verdict)
  end

  def test_a_duration_ends_the_profile_by_itself
    running = GvlCoz.start_profile(duration: 0.1)
    assert_raises(GvlCoz::Error) { GvlCoz.start_profile }
    wait_until { !running.running? }

    refute_predicate NATIVE, :hook_installed?
    assert_same running.stop, running.stop
  end

  def test_bad_settings_are_refused_before_anything_starts
    [{ speedups: [50] }, { speedups: [] }, { targets: ["db"] }, { duration: -1 },
     { speedups: [Float::NAN] }].each do |options|
      assert_raises(ArgumentError) { GvlCoz.start_profile(**options) }
    end
    assert_raises(TypeError) { GvlCoz.start_profile(speedups: ["half"]) }
    assert_raises(GvlCoz::FileError) { GvlCoz.start_profile(output: File.join(folder, "missing/profile.jsonl")) }
  end

  def test_a_full_disk_costs_only_the_file
    skip "no /dev/full here" unless File.exist?("/dev/full")
    profile = nil
    _, errors = capture_io { profile = GvlCoz.profile(output: "/dev/full") { GvlCoz.progress(:job) } }

    assert_equal 1, errors.scan("No space left").size
    assert_equal ["job"], profile.points
  end
end
