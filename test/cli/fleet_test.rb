# frozen_string_literal: true

require "test_helper"
require "zlib"
require "support/made_up_fleet"
require "support/reporting"

# The commands on folders of segments.
class FleetTest < GvlCozTest
  include MadeUpFleet
  include Reporting

  def warning(report, code) = report["warnings"].find { _1["code"] == code }&.fetch("message")
  def ask(*arguments) = json("whatif", *arguments).dig("predictions", 0)
  def measured(*arguments) = json("whatif", "--threads", "1", *arguments)
  def refusal(*arguments) = command(*arguments).then { |result| [result.status, result.err] }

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

    assert_match(/\AThis is from 12 of the 16 segments in the busiest period of release v2, 2026-05-04 04:00 to 05:00 UTC/,
                 squeeze(text))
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

  def test_since_and_release_choose_the_files
    day = two_releases(old: "abc123", new: "abd456")

    assert_equal "abc123", measured("--release", "abc", day).dig("fleet", "release")
    assert_equal([16, 16], ["2026-05-04 05:00", "2026-05-04T07:00+02:00"].map { measured("--since", _1, day).dig("fleet", "segments") })
    assert_equal [1, "gvl_coz: several releases begin with ab: abd456, abc123\n"], refusal("report", "--release", "ab", day)
    assert_match(/no file is of the release x; there is abd456, abc123/, refusal("report", "--release", "x", day).last)
    assert_match(/no file began since 2030-01-01 00:00 UTC: the latest began at 2026-05-04 05:/,
                 refusal("report", "--since", "2030-01-01", day).last)
    assert_equal([2], %w[90 yesterday 2026-02-30 -2h].map { refusal("report", "--since", _1, day).first }.uniq)
    assert_equal([-5400, -7200, -604_800], %w[90m 2h 7d].map { CLI::SelectionOptions.since(_1, 0) })
  end

  def damage(path) = File.binwrite(path, "damage", File.size(path) / 2)

  def test_damaged_and_foreign_files_are_named_and_skipped
    cut, holed, *sound = write_fleet("day", 0..1)
    File.truncate(cut, File.size(cut) - 9)
    damage(holed)
    others = [write("empty.gvlrec", ""), "#{folder}/pipe".tap { File.mkfifo(_1) }, *(1..40).map { write("#{_1}.txt", "hi") }]
    File.symlink(folder, "#{folder}/day/.circle")
    FileUtils.cp(sound.first, "#{folder}/copy.gvlrec")
    report = measured(folder)

    assert_equal [cut, holed, *others].sort, report["skipped"].map { _1["path"] }.sort
    assert_equal 14, report.dig("fleet", "segments")
    assert_match(/\ASkipped 44 damaged .*1.txt is not a gvl_coz recording; [^;]*; [^;]*; and 41 more/,
                 warning(report, "skipped_files"))
    assert_match(/1.txt is not a gvl_coz recording/, refusal("whatif", "#{folder}/day", others[2]).last)
    assert_match(/no recording or profile to read/, refusal("report", Dir.mktmpdir(nil, folder)).last)
  end

  def test_in_a_large_folder_damage_is_found_in_the_segments_that_are_replayed
    paths = write_fleet("day", 0..1, processes: 2).each_slice(2).map { |first, _second| first.tap { damage(first) } }
    selection = CLI::Selection.new(GvlCoz.const_get(:FileIndex).new([folder], thorough: 0))

    assert_equal 8, selection.fleet.to_h[:segments]
    assert_equal [paths.sort, 4], [selection.skipped.map { _1[:path] }.sort, (selection.recordings - paths).size]
  end

  def test_segments_without_sums_or_gzipped_or_named_give_the_same
    plain = write_fleet("plain", 0..1)
    write_fleet("bare", 0..1, sums: false).first(3).each { File.binwrite(_1, Zlib.gzip(File.binread(_1))) }

    assert_equal 1, [["#{folder}/plain"], ["#{folder}/bare"], plain].map { measured(*_1).dig("fleet", "trend") }.uniq.size
    assert_nil measured(plain.first)["fleet"]
  end

  def test_a_childs_units_are_its_parents_unless_it_is_a_new_worker
    child = ->(pid, units) { MadeUpService.new(units:, pid:, parent: 1, monotonic: pid, wall: (MIDNIGHT * (10**9)) + pid) }
    parent = MadeUpFleet.segment.write(folder, at: MIDNIGHT)
    File.binwrite(parent, [child.call(2, 30), child.call(3, 200)].join, mode: "a")

    assert_equal [1, 115], measured(folder).dig("fleet", "trend", 0).values_at("processes", "rate").map(&:round)
  end

  def test_long_waits_and_ordinary_recordings_are_in_no_figure
    write_fleet("day", 0..1, MadeUpFleet.segment(50))
    write_fleet("day", 0..1, processes: 1, pids: 50, segment: "long_wait")
    server_recording
    report = measured(folder)

    assert_equal [16, 4], [report.dig("fleet", "segments"), report.dig("fleet", "long_waits", "count")]
    assert_match(/not app.gvlrec/, warning(report, "not_segments"))
  end

  def test_ordinary_recordings_of_two_releases_are_never_one_model
    paths = { "a" => 1, "b" => 2 }.map { |release, pid| write(release, MadeUpService.new(release:, pid:, wall: pid).to_s) }
    reports = [measured(*paths), measured(folder), measured(write(".both", paths.map { File.binread(_1) }.join))]

    reports.each do |report|
      assert_equal([2], report["processes"].map { _1["pid"] })
      assert_match(/only b was used. Left out: a/, warning(report, "several_releases"))
    end
    assert_equal([1], measured("--release", "a", *paths)["processes"].map { _1["pid"] })
    assert_equal({ "job" => 200 }, GvlCoz::Recording.load(paths).visits)
    assert_equal(%w[a b], json("diff", folder).values_at("before", "after").map { _1["release"] })
  end

  def test_diff_compares_two_releases_or_two_folders
    write_fleet("old", 0..1, MadeUpFleet.segment(50), release: "v1")
    write_fleet("new", 1..2, MadeUpFleet.segment(25), release: "v2", pids: 10)
    old, new = %w[old new].map { File.join(folder, _1) }
    diffs = [[folder], [old, new], ["--release", "v2", "--release", "v1", folder]].map { json("diff", *_1) }

    assert_equal([-0.5, -0.5, 1.0], diffs.map { _1.dig("points", 0, "metrics", "throughput", "real", "change").round(1) })
    assert_match(/\ABefore: 12 of the 16 segments .* release v1, .* After: .* v2, /, squeeze(output("diff", folder)))
    assert_equal [1, "gvl_coz: there is no release before v1 to compare it with\n"], refusal("diff", old)
  end

  def test_export_takes_the_same_segments
    result = command("export", "--format", "perfetto", "-o", "#{folder}/out.json", "--release", "v1", two_releases)

    assert_equal 0, result.status
    assert_match(/busiest period of release v1/, result.err)
    assert_operator File.size("#{folder}/out.json"), :>, 10_000
  end
end
