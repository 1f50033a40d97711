# frozen_string_literal: true

require "test_helper"

class SubtractionTest < GvlCozTest
  def test_subtraction_gives_the_interval
    GvlCoz.start
    background("before") { sleep 0.05 }.join
    began = now
    earlier = GvlCoz.snapshot
    background("between") { 3.times { sleep 0.01 } }.join
    later = GvlCoz.snapshot
    interval = later - earlier

    assert_predicate interval, :frozen?
    assert_equal ["between"], interval.threads.reject(&:alive?).map(&:name)
    assert_includes 0.03..(now - began), interval.threads.find { _1.name == "between" }.wall
    assert_in_delta interval.threads.sum(&:wall), interval.totals.wall, 1e-6
    assert_equal interval.totals.releases, interval.hold_histogram.count
    assert_raises(ArgumentError) { earlier - later }
  end

  def test_snapshots_of_different_starts_do_not_subtract
    first, second = Array.new(2) { GvlCoz.start.then { GvlCoz.snapshot }.tap { GvlCoz.stop } }

    assert_raises(ArgumentError) { second - first }
  end
end
