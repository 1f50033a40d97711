# frozen_string_literal: true

require "test_helper"

# Lane: alone
class BlameTest < GvlCozTest
  def to_csv = spin_for(0.25)

  def waited(snapshot, holder, victim)
    snapshot.blame.select { |row| row.holder == holder && [row.victim, :any].include?(victim) }.sum(&:seconds)
  end

  def assert_adds_up(snapshot) = assert_in_delta(snapshot.totals.waited, snapshot.blame.sum(&:seconds), 1e-4)

  def test_it_is_off_unless_asked_for_and_can_be_added
    GvlCoz.start
    earlier = GvlCoz.snapshot

    assert_equal [nil, nil, nil], earlier.to_h.values_at(:blame, :long_holds, :allocations)
    GvlCoz.start(blame: true)
    beside_a_waiter { spin_for(0.02) }

    assert_operator waited(GvlCoz.snapshot - earlier, "main", "victim"), :>=, 0.02
  end

  def test_a_wait_is_split_by_label_region_and_gc
    GvlCoz.start(blame: true)
    beside_a_waiter do
      GvlCoz.latency(:job, label: "export") do
        spin_for(0.01)
        GvlCoz.region(:outer) { GvlCoz.region(:csv) { spin_for(0.02) } }
      end
      GC.start
    end
    snapshot = GvlCoz.snapshot
    row = snapshot.blame.find { |each| each.holder == "export > csv" }

    assert_equal ["export", "csv", "victim", nil],
                 [row.holder_label, row.holder_region, row.victim_label, row.victim_region]
    assert_operator row.seconds, :>=, 0.02
    assert_operator waited(snapshot, "export", "victim"), :>=, 0.01
    assert_operator waited(snapshot, "(gc)", "victim"), :>, 0
    assert_operator waited(snapshot, "(hand-over)", "victim"), :>, 0
    assert_adds_up snapshot
  end

  def test_a_label_that_comes_late_covers_its_whole_unit_and_no_more
    GvlCoz.start(blame: true)
    beside_a_waiter do
      spin_for(0.01)
      unit = GvlCoz.begin_unit(:job)
      GvlCoz.region(:routing) { spin_for(0.02) }
      unit.label = "late"
      unit.finish
    end
    snapshot = GvlCoz.snapshot

    assert_operator waited(snapshot, "late > routing", "victim"), :>=, 0.02
    assert_operator waited(snapshot, "main", "victim"), :>=, 0.01
    assert_equal 0, waited(snapshot, "main > routing", :any)
  end

  def test_a_unit_that_another_thread_finishes_stops_labelling_its_own
    GvlCoz.start(blame: true)
    unit = GvlCoz.begin_unit(:job).tap { |own| own.label = "handed on" }
    Thread.new { unit.finish }.join
    earlier = GvlCoz.snapshot
    beside_a_waiter { spin_for(0.01) }

    assert_equal 0, waited(GvlCoz.snapshot - earlier, "handed on", :any)
  end

  def test_the_longest_hold_keeps_its_stack_even_from_a_killed_thread
    GvlCoz.start(blame: true)
    background("shows") { loop { GvlCoz.latency(:request, label: "posts#show") { sleep 0.001 } } }
    background("named late") { loop { sleep 0.001 } }
    background { GvlCoz.latency(:request, label: "reports#export") { to_csv } }.join
    stop_threads
    GC.compact
    snapshot = GvlCoz.snapshot
    hold = snapshot.long_holds.first

    assert_match(/\Areports#export held the GVL for [\d.]+ ms at a time in (BlameTest#to_csv|Work#\w+), and cost/,
                 hold.to_s)
    assert_match(/blame_test.rb:\d+ in BlameTest#to_csv/, hold.stack.join("\n"))
    assert_operator hold.seconds, :>, 0.05
    assert_operator waited(snapshot, "reports#export", "named late"), :>, 0.1
  end

  # It starts first, since threads that are already queued then put the two sums a fraction of a millisecond apart.
  def test_every_interval_adds_up_whatever_the_threads_do
    GvlCoz.start(blame: true)
    lock = Mutex.new
    workers(3) do
      GvlCoz.latency(:job, label: %w[a b].sample) do
        GvlCoz.region(:db) do
          lock.synchronize do
            sleep 1e-4
          end
        end
      end
    end
    workers(2) { GvlCoz.latency(:job) { Array.new(500) { +"" }.then { Thread.pass } } }
    workers(1) { Thread.new { compute(0.1) }.join }
    snapshots = Array.new(30) { sleep(0.01).then { GvlCoz.snapshot } }

    snapshots.each_cons(2) { |earlier, later| assert_adds_up(later - earlier) }
    assert_adds_up snapshots.last
    assert_operator snapshots.last.totals.waited, :>, 0.05
  end

  def test_labels_past_the_limit_share_one_row
    GvlCoz.start(blame: true)
    background("victim") { loop { Thread.pass } }
    2000.times { |id| GvlCoz.latency(:job, label: "user #{id}") { Thread.pass } }
    snapshot = GvlCoz.snapshot

    assert_includes 500..515, snapshot.blame.map(&:holder).uniq.size
    assert_operator waited(snapshot, "(other)", :any), :>, 0
    assert_adds_up snapshot
  end

  def test_a_forked_child_counts_from_zero
    waits, objects = in_own_process(<<~RUBY)
      GvlCoz.start(blame: true, allocations: true)
      Thread.new { Thread.current.name = "parent's"; Array.new(200_000) { Object.new } }.join
      reader, writer = IO.pipe
      Process.wait(fork do
        Thread.new { Thread.current.name = "child's" }.tap { spin_for(0.01) }.join
        writer.puts JSON.generate([GvlCoz.snapshot.blame.map(&:victim).uniq.sort, GvlCoz.snapshot.allocations.total])
      end)
      JSON.parse(reader.gets)
    RUBY

    assert_equal ["child's"], waits - ["main"]
    assert_operator objects, :<, 50_000
  end

  def test_reading_it_loads_no_file_and_starts_no_thread
    assert_empty in_own_process(<<~RUBY)
      GvlCoz.start(blame: true)
      loaded = $LOADED_FEATURES.dup
      ThreadGroup::Default.freeze
      GvlCoz.snapshot.to_h
      $LOADED_FEATURES - loaded
    RUBY
  end
end
