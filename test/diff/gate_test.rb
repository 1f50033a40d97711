# frozen_string_literal: true

require "test_helper"
require "support/made_up_costs"

# The gate's statistics, on costs whose truth is known.
class GateTest < GvlCozTest
  Diff = MadeUpCosts::Diff

  def setup
    super
    @made = MadeUpCosts.new(1)
  end

  def gate(before, after, threshold: 0.1, **options, &)
    Diff::Gate.new(@made.side(before, **options.except(:pace)), @made.side(after, **options, &), threshold)
  end

  def found(...) = gate(...).regressions.map { |check| [check.label, check.metric] }
  def changed(app, *labels, &) = app.merge(app.slice(*labels).transform_values(&))
  def with_new_work(places, part = 0.2) = places.merge("new" => places.values.sum * part)
  def scaled(places, factor) = places.transform_values { |time| time * factor }

  # GATE_TRIALS=1500 measures the rate.
  def test_the_same_code_gives_no_alarm_whatever_the_machine_and_the_mix
    alarms = Array.new(Integer(ENV.fetch("GATE_TRIALS", 40))) do |trial|
      app = MadeUpCosts.app([1, 2, 3, 6, 12][trial % 5])
      found(app, app, pace: @made.rand(0.6..1.6), spread: @made.rand(0.05..0.6), units: -> { @made.rand(8..50) })
    end

    assert_operator alarms.count(&:any?), :<=, alarms.size / 200
  end

  def test_many_labels_that_rose_by_just_the_threshold_give_no_alarm
    app = MadeUpCosts.app(60)

    assert_empty(found(app, app, units: 20) { |_label, row| row.allocations *= 1.1 })
  end

  def test_new_work_is_found_on_a_slower_or_faster_machine_with_any_number_of_labels
    [1, 2, 6].product([0.75, 1.3]) do |labels, pace|
      app = MadeUpCosts.app(labels)
      regressions = gate(app, changed(app, "label1") { with_new_work(_1) }, pace:, units: 100).regressions

      assert_equal([["label1", :held]], regressions.map { [_1.label, _1.metric] }, "#{labels} at #{pace}")
      assert_in_delta 0.2, regressions.first.change, 0.03
    end
  end

  def test_a_new_method_counts_whole_however_many_others_it_calls
    app = MadeUpCosts.app(1)
    after = changed(app, "label1") { |own| own.merge((1..30).to_h { ["new\0call#{_1}", own.values.sum / 100] }) }

    assert_equal [["label1", :held]], found(app, after)
  end

  def test_a_rise_under_the_threshold_passes
    app = MadeUpCosts.app(4)

    assert_equal :passed, gate(app, changed(app, "label1") { with_new_work(_1) }, threshold: 0.25).verdict
  end

  def test_new_work_that_every_label_shares_is_not_taken_for_the_machine
    app = MadeUpCosts.app(5)

    assert_equal app.keys, found(app, changed(app, *app.keys) { with_new_work(_1, 0.3) }).map(&:first).sort
  end

  def test_more_of_everything_in_one_label_is_seen_beside_the_others
    app = MadeUpCosts.app(6)
    after = changed(app, "label2") { scaled(_1, 1.6) }

    assert_includes found(app, after, pace: 1.2, spread: 0, units: 40), ["label2", :held]
  end

  def test_code_that_got_faster_accuses_nothing_else
    [1, 2, 6].each do |labels|
      app = MadeUpCosts.app(labels)
      most_labels = changed(app, *app.keys.drop(1)) { scaled(_1, 0.6) }
      most_places = changed(app, *app.keys) { scaled(_1, 0.4).merge(_1.slice("log")) }

      assert_empty found(app, most_labels, spread: 0) + found(app, most_places, spread: 0)
    end
  end

  def test_a_renamed_method_is_no_new_work
    app = MadeUpCosts.app(1)

    assert_empty found(app, changed(app, "label1") { _1.transform_keys("render" => "draw") }, pace: 1.3)
  end

  def test_one_more_query_in_every_unit_counts_and_one_in_a_few_does_not
    app = MadeUpCosts.app(2)
    before = @made.side(app, units: 400) { |label, row, index| row.calls = label == "label1" ? 1 : index % 20 / 19 }
    after = @made.side(app, units: 400) { |label, row, index| row.calls = label == "label1" ? 2 : index % 5 / 4 }

    assert_equal([["label1", :calls, 1.0]], Diff::Gate.new(before, after, 0.1).regressions.map do |check|
      [check.label, check.metric, check.change.round(6)]
    end)
  end

  def test_a_hog_in_some_units_is_found_and_one_stall_is_not
    app = MadeUpCosts.app(4)
    hogs = [5, 100].map do |every|
      found(app, app, units: 100) do |label, row, index|
        row.held += row.longest_hold = 0.2 if label == "label3" && (index % every).zero?
      end
    end

    assert_includes hogs.first, ["label3", :hog]
    assert_empty hogs.last
  end

  def test_a_new_wait_is_found_and_a_slow_database_for_all_is_not
    app = MadeUpCosts.app(5)

    assert_equal([["label2", :blocked]], found(app, app) { |label, row| row.blocked += 0.05 if label == "label2" })
    assert_empty(found(app, app) { |_label, row| row.blocked *= 4 })
  end

  def test_students_quantiles_are_those_of_the_tables
    { [0.025, 10] => 2.228, [0.001, 15] => 3.733, [0.0005, 30] => 3.646, [0.001, 7] => 4.785 }.each do |asked, known|
      assert_in_epsilon known, Diff::Rise.student(*asked), 0.02
    end
  end
end
