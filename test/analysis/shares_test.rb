# frozen_string_literal: true

require "test_helper"
require "support/reporting"

# A target's share of a profile's time leaves out its waits for the GVL.
class SharesTest < GvlCozTest
  include Reporting

  # Of 2 thread-seconds in a window, 0.5 are in the region, and 0.4 in all are waits for the GVL.
  def made(**fields)
    MadeUpProfile.new({ "region:db" => 0.1 }, rounds: 10).each_experiment { _1.merge!(waited: 0.4, **fields) }.records
  end

  def share(records) = GvlCoz::Profile.from_records(records).ranking.first.share

  def with_survey(name, share, **fields)
    target = "method:Shop#list"
    survey = { type: "survey", run: "run1", began: 0, at: 9, screened: 1, seen: [target], libraries: {}, names: [],
               targets: { target => { share:, first: 0, last: 9 } }, **fields }
    write(name, [*made, survey].map { |record| "#{JSON.generate(record)}\n" }.join)
  end

  def test_a_regions_own_waits_are_taken_off
    assert_in_delta 0.1, share(made(region_waits: { "db" => 0.3 })), 1e-9
  end

  def test_an_older_profile_has_them_in_its_blame
    records = made
    records.last["blame"] = { "waits" => [["a", nil, "b", "db", 3.0], ["a", "db", "b", nil, 1.0]], "holds" => [] }

    assert_in_delta 0.1, share(records), 1e-6
  end

  def test_an_older_profiles_methods_are_flagged_and_not_compared_with_a_newer_ones
    old = with_survey("old", 0.5)
    new = with_survey("new", 0.3, waited: 1)
    faster = with_survey("next", 0.1, waited: 1)

    assert_equal([true, false], [old, new].map { codes(GvlCoz::Profile.load(_1)).include?("shares_include_waits") })
    assert_equal([nil, "method:Shop#list"],
                 [old, new].map { json("diff", _1, faster).dig("points", 0, "cause", "target") })
  end

  # Each nap of 1 ms is followed by a whole timeslice of waiting behind the spinning thread.
  def test_a_nap_beside_a_spinning_thread_has_almost_no_share
    shares, files = in_own_process(<<~RUBY)
      def nap = GvlCoz.region(:nap) { sleep 0.001 }
      workers(1) { 1000.times { nil }; GvlCoz.progress(:job) }
      workers(1) { nap; GvlCoz.progress(:job) }
      GvlCoz.profile(targets: %w[region:nap method:Object#nap gvl], speedups: [0.0], output: "file") { sleep 2.5 }
      survey = File.readlines("file").map { JSON.parse(_1) }.reverse.find { _1["type"] == "survey" }
      [GvlCoz::Profile.load("file").ranking.to_h { [_1.target, _1.share] }, survey.dig("targets", "method:Object#nap", "files")]
    RUBY

    assert_operator shares.fetch("gvl"), :>, 0.3
    assert_operator shares.values_at("region:nap", "method:Object#nap").max, :<, 0.2
    refute_empty files
  end
end
