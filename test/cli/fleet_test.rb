# frozen_string_literal: true

require "test_helper"
require "zlib"
require "support/made_up_fleet"
require "support/reporting"

# The commands on folders of segments.
class FleetTest < GvlCozTest
  include MadeUpFleet
  include Reporting

  def test_the_report_is_of_the_busiest_period_of_the_latest_release
    report = json("report", two_releases)
    fleet = report["fleet"]

    assert_equal ["v2", MIDNIGHT + (4 * HOUR), 96], [fleet["release"], fleet.dig("busiest", "from"), fleet["segments"]]
    assert_equal([320, 320, 320, 80, 200, 100], fleet["trend"].map { (_1["rate"] / 20).round * 20 })
    assert_in_epsilon 200, report.dig("predictions", 0, "throughput", "baseline"), 0.01
    assert_in_epsilon 400, report.dig("predictions", 0, "capacity", "baseline"), 0.01
    assert_equal [12, [11, 12, 13, 14]], [fleet["replayed"].size, report["processes"].map { _1["pid"] }.uniq.sort]
    assert_empty report["warnings"]
  end

  def test_the_text_says_what_it_used_on_one_screen_and_has_its_tables_under_all
    day = two_releases
    text = output("whatif", "--threads", "2", day)

    assert_match(/\AThis is from 12 of the 16 segments .* of release v2, 2026-05-04 04:00 to 05:00 UTC/, squeeze(text))
    assert_match(/4 processes on 2 hosts finished 20\d a second at job. Since release v1.* Trend over 6 hours: ###:=:/,
                 squeeze(text))
    assert_operator text.lines.size, :<=, 30
    assert_match(/04:00 v2 4 20\d 10.0 ms .* busiest .* Releases at job .* v2 0% /,
                 squeeze(output("whatif", "--all", "--threads", "2", day)))
  end

  def test_a_fleet_larger_than_a_replay_has_its_processes_and_cores
    write_fleet("day", 0..1, processes: 100, every: 1800)
    more, threads, fewer = [%w[--processes 150], %w[--threads 2], %w[--processes 50]].map { ask(*_1, folder) }

    assert_in_epsilon 10_000, more.dig("throughput", "baseline"), 0.001
    assert_equal([0.5, -0.5], [more, fewer].map { _1.dig("throughput", "change").round(2) })
    assert_equal [150, 200], [more["connections"], threads["connections"]]
    assert_in_delta(-0.75, ask("--cores", "5", folder).dig("throughput", "change"), 0.05) # It takes 20.
    assert_match(/The processes get 200 cores/, squeeze(output("whatif", "--processes", "150", folder)))
  end

  def test_fewer_processes_share_the_same_arrivals
    write_fleet("day", 0..1, MadeUpFleet.segment(50), processes: 10)

    assert_equal([0.0, -0.2], %w[8 4].map { ask("--processes", _1, folder).dig("throughput", "change").round(2) })
  end

  def test_clients_are_those_of_each_process_once
    clients = MadeUpSegment.new(Zlib.gunzip(File.binread(File.join(FIXTURES, "recordings/two_clients.gvlrec.gz"))))
    write_fleet("day", 0..1, clients, processes: 3)

    assert_equal 6, ask("--threads", "2", folder)["clients"]
  end

  def test_diff_compares_two_releases_or_two_folders
    write_fleet("old", 0..1, MadeUpFleet.segment(50), release: "v1")
    write_fleet("new", 1..2, MadeUpFleet.segment(25), release: "v2", pids: 10)
    old, new = %w[old new].map { File.join(folder, _1) }
    diffs = [[folder], [old, new], ["--release", "v2", "--release", "v1", folder]].map { json("diff", *_1) }
    changes = diffs.map { _1.dig("points", 0, "metrics", "throughput", "real", "change").round(1) }

    assert_equal [-0.5, -0.5, 1.0], changes
    assert_match(/\ABefore: 12 of the 16 segments .* release v1, .* After: .* v2, /, squeeze(output("diff", folder)))
    assert_equal [1, "gvl_coz: there is no release before v1 to compare it with\n"], refusal("diff", old)
  end

  def test_diff_takes_more_processes_for_a_cause_only_on_the_same_hosts
    write_fleet("two", 0..1, processes: 2, every: 1200)
    write_fleet("one", 0..1, processes: 1, every: 1200)
    write_fleet("four", 0..1, every: 1200)
    causes = %w[one four].map { json("diff", "#{folder}/two", "#{folder}/#{_1}").dig("points", 0, "cause") }

    assert_equal([1, nil], causes.map { _1["processes"] })
  end

  def test_export_takes_the_same_segments
    result = command("export", "--format", "perfetto", "-o", "#{folder}/out.json", "--release", "v1", two_releases)

    assert_equal 0, result.status
    assert_match(/busiest period of release v1/, result.err)
    assert_operator File.size("#{folder}/out.json"), :>, 10_000
  end
end
