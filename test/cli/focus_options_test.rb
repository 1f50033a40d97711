# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"
require "support/reporting"

# --label and --scope, on each command that reads files.
class FocusOptionsTest < GvlCozTest
  include Reporting

  # With one thread, a unit's latency is the sum of its steps. Most of all time is the export's.
  def recording(name = "app.gvlrec", price: 3)
    show = [[:run, price, "Shop#show app/shop.rb:2", "Shop#price app/price.rb:4"],
            [:wait, 1, "Shop#show app/shop.rb:3", "IO#read"]]
    export = [[:run, 12, "Shop#export app/shop.rb:7", "Csv#write lib/csv.rb:4"],
              [:wait, 1, "Shop#export app/shop.rb:8", "IO#read"]]
    write(name, MadeUpApp.new(seconds: 4).threads(1, { "show" => show, "export" => export }).to_s)
  end

  # The line gains most throughput, but only the region changes the latency of "show".
  def profile
    made = MadeUpProfile.new({ "line:lib/csv.rb:4" => 0.5, "region:price" => 0.2, "method:Shop#list" => 0.1 },
                             rounds: 10, labels: %w[show], point: "request")
    usual = nil
    made.each_experiment do |record|
      labels = record.dig(:points, "request", :labels)
      usual = labels["show"] if record[:kind] == "baseline"
      labels["show"] = usual unless record[:target] == "region:price"
    end
    write("app.jsonl", made.to_s)
  end

  def ranked(...) = json(...)["ranking"].map { |rank| rank["target"] }

  def test_a_label_ranks_a_recordings_targets_by_its_own_latency
    path = recording

    assert_equal "method:Csv#write", ranked("whatif", path).first
    %w[whatif report].each do |name|
      report = json(name, "--label", "show", path)
      target, by, share, gain = report["ranking"].first.values_at("target", "by", "share", "gain")

      assert_equal ["method:Shop#price", "mean", ["show"]], [target, by, report["fixes"].map { _1["label"] }.uniq]
      assert_in_delta 0.75, share, 0.03
      assert_in_delta 0.375, gain, 0.03
    end
  end

  def test_a_label_ranks_a_profiles_targets_by_its_own_latency
    path = profile

    assert_equal(%w[line:lib/csv.rb:4 region:price], [[], %w[--label show]].map { ranked("report", *_1, path).first })
    assert_match(/If region:price ran in half the time, mean latency for show at request would fall by 1\d%/,
                 squeeze(output("report", "--label", "show", path)))
  end

  def test_a_scope_chooses_a_recordings_targets_and_filters_a_profiles
    assert_equal ["method:Csv#write"], ranked("report", "--scope", "lib", recording)
    assert_equal %w[region:price method:Shop#list], ranked("report", "--scope", "app", profile)
    assert_match(/leave some out: 1 of 3.*keeps 1 method/, squeeze(output("report", "--scope", "app", profile)))
  end

  def test_a_diff_compares_one_labels_latency_and_finds_its_cause
    paths = [recording("before.gvlrec"), recording("after.gvlrec", price: 1.5)]
    point = json("diff", "--label", "show", *paths)["points"].first
    mean = point.dig("metrics", "mean")

    assert_equal ["method:Shop#price", "as_predicted"], [point.dig("cause", "target"), mean["outcome"]]
    { 0.004 => mean["before"], 0.0025 => mean["after"], 0.003 => point.dig("targets", 0, "before") }
      .each { |truth, found| assert_in_epsilon truth, found, 0.05 }
    assert_equal(["method:Csv#write"],
                 json("diff", "--scope", "lib", *paths).dig("points", 0, "targets").map { _1["target"] })
    assert_equal "show", json("diff", "--label", "show", "--scope", "app", profile, profile)["label"]
  end

  def exported(format, *)
    File.join(folder, "out.coz").then { |path| output("export", "--format", format, "-o", path, *) && File.read(path) }
  end

  def test_an_export_keeps_one_labels_units_and_the_frames_in_scope
    path = recording
    units = JSON.parse(exported("perfetto", "--label", "show", "--to", "0.1", path)).to_s.scan(/"label" ?=> ?"(\w+)"/)

    assert_equal [["show"]], units.uniq
    assert_equal ["Csv#write"], exported("firefox", "--scope", "lib", "--to", "0.1", path).scan(/\w+#\w+/).uniq
    refute_includes exported("coz", "--scope", "app", "--label", "show", profile), "csv.rb"
  end

  def test_a_label_that_no_file_has_is_refused_with_those_that_they_have
    out = File.join(folder, "out")
    [recording, profile].each do |path|
      timeline = path.end_with?(".gvlrec") ? [["whatif"], ["export", "--format=firefox", "-o", out]] : []
      [["report"], ["diff", path], ["export", "--format=coz", "-o", out], *timeline].each do |arguments|
        assert_match(/has no label "shwo"; it has .*"show"/, command(*arguments, "--label", "shwo", path).err)
      end
    end
  end

  def test_a_file_without_the_label_is_left_out_with_a_word
    report = json("report", "--label", "export", profile, recording)

    assert_equal %w[method:Csv#write label_missing],
                 [report.dig("ranking", 0, "target"), report.dig("warnings", 0, "code")]
  end
end
