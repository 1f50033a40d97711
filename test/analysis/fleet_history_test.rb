# frozen_string_literal: true

require "test_helper"
require "gvl_coz/analysis/fleet_history"
require "gvl_coz/formats/file_card"

# A fleet's size and rate from segments alone, against the truth that they were made from.
class FleetHistoryTest < GvlCozTest
  HISTORY = GvlCoz.const_get(:Analysis)::FleetHistory
  FILE = GvlCoz.const_get(:RecordingFile)
  CARD = GvlCoz.const_get(:FileCard)
  HOUR = 3600

  # 2**(200/8) ns is 33.6 ms.
  def card(at, pid, rate: 10, release: nil, point: "request", cpu: at, cost: 0.01)
    visits = rate * 20
    points = rate.zero? ? {} : { point => FILE::PointSums.new(visits, visits * 0.035, [200, visits]) }
    CARD.new("#{at}-#{pid}", 1, :scheduled, release, "host#{pid % 5}", pid, cpu, at.to_f,
             FILE::Sums.new(20.0, visits * cost, 4.0, points))
  end

  # It has recorded every 150 to 450 s since long before, so its first segment may come at any time.
  def process(pid, times, **)
    @random ||= Random.new(1)
    clock = times.begin - 3000
    starts = Enumerator.produce { clock += @random.rand(150.0..450.0) }.take_while { _1 < times.end - 20 }
    starts.select { _1 >= times.begin }.map { |at| card(at, pid, **) }
  end

  def fleet(pids, times, **) = pids.flat_map { |pid| process(pid, times, **) }
  def trend(cards, *keys) = HISTORY.new(cards).to_h[:trend].map { |row| row.values_at(*keys).map { _1.round(2) } }

  def test_a_steady_fleet_has_its_size_and_rate_in_every_period_however_short_the_history
    [8 * 60, HOUR, 12 * HOUR].each do |length|
      assert_equal [[20, 5, 200]], trend(fleet(1..20, 0..length), :processes, :hosts, :rate).uniq, length
    end
  end

  def test_the_other_figures_are_those_of_one_process_or_unit
    row = HISTORY.new(fleet(1..3, 0..HOUR)).to_h[:trend].first

    assert_equal([0.035, 0.1, 0.2, 0.01], row.values_at(:mean, :held, :waiting, :held_per_unit).map { _1.round(6) })
    assert_in_epsilon (2**(200.95 / 8)) / 1e9, row[:p95], 0.001
  end

  def test_processes_that_replace_each_other_count_once
    cards = (1..20).flat_map do |slot|
      changes = [0, *(slot * 90).step(12 * HOUR, 1800), 12 * HOUR].uniq
      changes.each_cons(2).with_index.flat_map { |(from, to), turn| process((turn * 20) + slot, from..to) }
    end

    assert_operator cards.uniq(&:pid).size, :>, 450
    assert_in_delta 20, HISTORY.new(cards).to_h.dig(:releases, 0, :points, 0, :processes), 1.2
  end

  def test_a_pid_that_comes_back_is_another_process
    cards = fleet(2..4, 0..(14 * HOUR)) + process(1, 0..HOUR, cpu: 500) + process(1, (13 * HOUR)..(14 * HOUR), cpu: 1)

    assert_equal [[3]], trend(cards, :processes)[2..11].uniq
  end

  def test_quiet_segments_count_and_processes_with_other_work_do_not
    half_idle = (0...48).map { |turn| card(turn * 300, 1, rate: turn.even? ? 10 : 0) }
    others = fleet(2..3, 0..(4 * HOUR), point: "job", rate: 1) + process(4, 0..(4 * HOUR), rate: 0)
    rows = HISTORY.new(half_idle + others).to_h.dig(:releases, 0, :points)

    assert_equal([["request", 1, 5], ["job", 2, 2]], rows.map { [_1[:point], _1[:processes].round, _1[:rate].round] })
  end

  def test_a_process_that_writes_more_segments_counts_for_no_more
    cards = (0...200).map { card(_1 * 300, 1, rate: 30) } + (0...100).map { card(_1 * 600, 2) }

    assert_equal [[40]], trend(cards, :rate).uniq
  end

  def test_the_busiest_period_is_the_one_with_more_processes
    busiest = HISTORY.new(fleet(1..10, 0..(14 * HOUR)) + fleet(11..20, (5 * HOUR)..(6 * HOUR))).latest.busiest

    assert_equal [5 * HOUR, 6 * HOUR], [busiest.from, busiest.to]
    assert_in_epsilon 200, busiest.rate("request"), 0.05
  end

  def test_the_latest_release_through_a_deploy_and_after_a_rollback
    deploy = fleet(1..5, 0..HOUR, release: "old") + fleet(6..10, (HOUR - 900)..(HOUR - 200), release: "new")
    rollback = HISTORY.new(deploy + fleet(11..15, (2 * HOUR)..(3 * HOUR), release: "old"))

    assert_equal "new", HISTORY.new(deploy).latest.name
    assert_equal %w[old new], [rollback.latest, rollback.before(rollback.latest)].map(&:name)
    assert_in_delta 5, rollback.to_h.dig(:releases, 0, :points, 0, :processes), 0.01
  end

  def test_a_release_is_compared_with_the_one_before_if_both_have_enough_segments
    cards = fleet(1..5, 0..HOUR, release: "a") + fleet(6..9, HOUR..(2 * HOUR), release: "b", rate: 5, cost: 0.015)
    rows = HISTORY.new(cards << card(3 * HOUR, 10, release: "c")).to_h[:releases].map { _1[:points].first }

    assert_equal([nil, "a", "b"], rows.map { _1[:before] })
    assert_in_delta 0.5, rows.dig(1, :change, :held_per_unit, :change), 1e-9
    assert_equal(%i[hurts no_effect], rows[1][:change].values_at(:held_per_unit, :mean).map { _1[:verdict] })
    assert_equal [nil], rows[2][:change].values.map { _1[:change] }.uniq
  end
end
