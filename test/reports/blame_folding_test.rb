# frozen_string_literal: true

require "test_helper"
require "support/reporting"

# With more names than blame has room for, the heaviest holders keep theirs.
class BlameFoldingTest < GvlCozTest
  include Reporting

  # Holder n made each of the others wait n microseconds.
  def record(names, limit)
    parties = (1..names).to_h { [_1, ["label #{_1}", nil]] }
    waits = parties.keys.product(parties.keys).to_h { |holder, victim| [(holder << 16) | victim, holder * 1000] }
    GvlCoz.const_get(:BlameTable).new(parties, waits, {}, []).to_record(nil, limit:)["waits"]
  end

  def by_holder(rows) = rows.group_by(&:first).transform_values { |own| own.sum(&:last).round(9) }

  def test_a_profile_folds_the_victims_of_short_waits_and_keeps_their_holders
    assert_equal((1..60).to_h { ["label #{_1}", (_1 * 6e-5).round(9)] }, by_holder(record(60, 100)))
  end

  def test_a_profile_keeps_a_bounded_number_of_holders
    rows = record(60, 10)

    assert_equal [*(51..60).map { "label #{_1}" }, "(other)"].sort, by_holder(rows).keys.sort
    assert_equal 21, rows.size
    assert_in_delta (1..60).sum * 6e-5, rows.sum(&:last), 1e-9
  end

  def test_regions_do_not_crowd_a_recordings_labels_out
    blame = GvlCoz::Recording.load(server_recording(labels: (1..400).map { "label #{_1}" }, seconds: 8)).blame

    assert_operator blame.map(&:holder_label).uniq.size, :>, 350
    refute_includes blame.flat_map { [_1.holder_label, _1.victim_label] }, "(other)"
    assert_equal "label 1 > render", blame.first.holder
  end
end
