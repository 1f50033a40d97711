# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"
require "support/reporting"

class FindingsTest < GvlCozTest
  include Reporting

  MS = 1_000_000

  def spelt(estimate) = "#{signed(estimate["change"])}% (#{signed(estimate["low"])} to #{signed(estimate["high"])})"
  def signed(fraction) = format("%+d", (fraction * 100).round).sub(/\A\+0\z/, "0")

  def test_the_text_the_json_and_the_page_agree
    profile = fleet_profile
    recording = server_recording
    [[profile], [recording], [recording, profile], ["--by", "p95", profile, recording]].each do |arguments|
      report = json("report", *arguments)
      text = output("report", "--all", *arguments)

      assert_equal report, without_page_keys(page_data(page(*arguments))["report"])
      (report["answers"].map { _1["text"] } + report["warnings"].map { _1["message"] }).each do |sentence|
        assert_includes squeeze(text), sentence
      end
      assert_rows text, report
    end
  end

  def without_page_keys(report)
    inner = report["recording"] && without_page_keys(report["recording"])
    report.except("left_out", "blame_total", "holders", "targets_left_out", "recording")
          .merge({ "recording" => inner }.compact)
  end

  def assert_rows(text, report)
    ranked = report["predictions"].select { _1["speedup"].to_r == 1/2r && _1["target"] != "gvl" }
    best = report["label_predictions"].group_by { _1.values_at("point", "engine") }.values.map(&:first)

    assert_operator [ranked.size, best.size].min, :>=, 1
    ranked.each { assert_match(/^  #{_1["target"]} .*#{Regexp.escape(spelt(_1["throughput"]))}/, text) }
    best.each { assert_match(/^  #{_1["label"]} .*#{Regexp.escape(spelt(_1.dig("latency", "mean")))}/, text) }
  end

  def test_each_point_has_its_own_answer_and_labels
    report = json("report", fleet_profile)
    web, jobs = report["answers"].uniq { _1["point"] }.map { _1["text"] }
    show = report["units"].find { _1["label"] == "posts#show" }

    assert_match(/\AIf region:render ran in half the time, throughput at request would rise by (89|9[01])%/, web)
    assert_match(/\AIf event:http ran in half the time, throughput at job would rise by (39|4[01])%/, jobs)
    assert_equal([0.25, 0.25, 0.5], show.values_at("held", "waited", "blocked").map { (_1 / show["wall"]).round(6) })
    assert_in_delta(-0.9 / 1.9, report["label_predictions"].first.dig("latency", "mean", "change"), 0.03)
    assert_equal([nil], report["predictions"].map { _1["label"] }.uniq)
  end

  def test_a_recording_is_reported_as_whatif_has_it_and_beside_a_profile
    recording = server_recording
    whatif = json("whatif", recording)
    both = json("report", fleet_profile, recording)

    assert_empty whatif["predictions"] - both["predictions"]
    assert_equal whatif.values_at("ranking", "threads"), both["recording"].values_at("ranking", "threads")
    assert_equal whatif["sizing"], both["sizing"]
    assert_equal(%w[fix decoy threads gvl gvl], whatif["answers"].map { _1["topic"] })
    assert_match(/\AThe GVL is the limit at request: it was held (99|100)%/, whatif["answers"][3]["text"])
    refute_match(/For region:db/, both["warnings"].join)
  end

  def test_engines_that_disagree_are_flagged
    profile = write("other.jsonl", MadeUpProfile.new({ "region:db" => 0.5 }, rounds: 8, point: "request").to_s)
    warnings = json("report", profile, server_recording)["warnings"]

    assert_match(/\AFor region:db, live .* different loads/,
                 warnings.find { _1["code"] == "engines_disagree" }["message"])
  end

  def test_a_target_that_cannot_be_spelt_does_not_stop_the_report
    profile = write("new.jsonl", MadeUpProfile.new({}, rounds: 4, header: { targets: ["fiber:mail"] }).to_s)

    assert_match(/^  fiber:mail .*^  region:db /m,
                 output("report", "--all", profile, server_recording(regions: ["", "db"])))
  end

  def test_hundreds_of_labels_and_targets_bound_the_predictions
    targets = (1..8).to_h { ["region:part#{_1}", _1 / 10.0] }
    profile = MadeUpProfile.new(targets, rounds: 4, rate: 60, labels: (1..100).map { "page#{_1}" }).profile

    assert_equal [36, 101], profile.to_h.values_at(:label_predictions, :units).map(&:size)
    assert_includes profile.to_s, "and 88 that took less time"
  end

  def test_older_profiles_say_what_they_did_not_measure
    old = MadeUpProfile.new({ "region:db" => 0.2 }, rounds: 4, labels: ["mail"]).each_experiment do |record|
      record[:points]["job"][:labels]["mail"].delete(:times)
    end.profile

    assert_equal [nil, nil], [old.to_h[:units].last[:held], old.to_h[:wait_histogram]]
    assert_includes old.to_s, "did not measure held, waited and blocked"
  end

  def test_damaged_times_crews_and_histograms_cost_only_their_records
    lines = MadeUpProfile.new({}, rounds: 2, labels: ["mail"]).lines
    damage = { '"times":[' => ['"times":[1,', '"times":[-'], '"kind"' => ['"crew":7,"kind"'],
               '"final"' => ['"wait_histogram":[[0.3,1]],"final"', '"hold_histogram":[[0,1]],"final"'] }
    damage.each do |sound, faults|
      faults.each do |fault|
        broken = lines.find { _1.include?(sound) }.sub(sound, fault)

        assert_includes codes(GvlCoz::Profile.load(write("app.jsonl", lines.dup.insert(1, broken).join))),
                        "damaged_records", fault
      end
    end
  end

  def test_a_profile_keeps_the_lengths_of_waits_and_holds
    profile = GvlCoz.profile(output: File.join(folder, "real.jsonl")) { 20.times { sleep 0.001 } }
    holds = GvlCoz::Profile.load(File.join(folder, "real.jsonl")).to_h[:hold_histogram]

    assert_equal profile.to_h[:hold_histogram], holds
    assert_operator holds.sum { _1[:count] }, :>=, 1
  end

  # Thread 1's unit holds for 2 ms, is blocked for 3, waits 7 behind thread 2, and holds for 4, with 1 in GC.
  def scripted
    recording = MadeUpRecording.new.names("points", "job").names("labels", "mail")
    [[0, 1, :unit_begin, 1, 1], [0, 1, :unit_label, 1, 1], [2, 1, :released], [2, 2, :wants], [2, 2, :acquired],
     [5, 1, :wants], [12, 2, :released], [12, 1, :acquired], [13, 1, :gc_enter], [14, 1, :gc_exit],
     [16, 1, :unit_end, 1, 1, 1], [16, 1, :unit_begin, 2, 1], [20, 1, :released]]
      .each { |time, *event| recording.event(time * MS, *event) }
    write("scripted.gvlrec", recording.to_s)
  end

  def test_a_recording_gives_each_labels_times_and_its_worst_waits
    report = json("report", scripted)
    lengths = report.values_at("wait_histogram", "hold_histogram").map { |all| all.map(&:values) }

    assert_equal([nil, "mail"].map { ["job", _1, 1, 0.016, 0.006, 0.007, 0.003, 0.001] }, report["units"].map(&:values))
    assert_equal [[[2**-7, 1]], [[2**-8, 1], [2**-6, 2]]], lengths
    assert_equal([["thread 1", "mail", 0.005, 0.007]], report["worst_waits"].map { _1.values.last(4) })
    assert_includes page_data(page(scripted)).dig("scenes", 0, "lanes", 0, "bars").map { _1.first(3) }, ["waited", 0, 7]
  end

  def test_a_long_recording_is_replayed_from_its_middle_and_says_so
    busy = MadeUpServer.new(seconds: 12, block: 500)
    quiet = MadeUpServer.new(point: "job", seconds: 12, threads: 1, query: 0.1, block: 100)
    paths = [write("long.gvlrec", "#{busy.to_s(pid: 1)}damage#{busy.to_s(pid: 2)}#{quiet.to_s(pid: 3)}")]
    whole, part = [10**6, 15_000].map { CLI::Inputs.replay(paths, most_events: _1) }

    assert_equal ["replayed_in_part"], codes(part) - codes(whole)
    assert_equal(*[10**6, 15_000].map { excerpt_report(paths, _1)[:units] })
    whole.parts.zip(part.parts).map { |pair| pair.map { _1.ranked.first.throughput } }.each do |all, some|
      assert_in_epsilon all.baseline, some.baseline, 0.03
      assert_in_delta all.change, some.change, 0.06
    end
  end
end
