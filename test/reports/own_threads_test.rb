# frozen_string_literal: true

require "test_helper"
require "support/reporting"

class OwnThreadsTest < GvlCozTest
  include Reporting

  def test_a_report_leaves_our_threads_out
    names = ["gvl_coz control", "worker 2", "worker 3", "worker 4"]
    path = write("ours.gvlrec", MadeUpServer.new(seconds: 0.5).to_s(names:))
    report = json("report", path)

    assert_equal(names.drop(1), report["threads"].map { _1["name"] })
    refute_includes report["worst_waits"].map { _1["thread"] }, names.first
    refute_includes output("report", path), names.first
  end

  def test_they_are_still_blamed_for_the_waits_that_they_cause
    waits = [["gvl_coz", nil, "worker", nil, 2.0], ["worker", nil, "gvl_coz control", nil, 1.0]]
    records = MadeUpProfile.new({}, rounds: 1).records
    records.last["blame"] = { "waits" => waits, "holds" => [] }

    assert_equal [["gvl_coz", "worker", 2.0]], GvlCoz::Profile.from_records(records).to_h[:blame].map(&:values)
  end
end
