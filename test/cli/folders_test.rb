# frozen_string_literal: true

require "test_helper"
require "zlib"
require "support/made_up_fleet"
require "support/reporting"

# Which of a folder's files the commands read.
class FoldersTest < GvlCozTest
  include MadeUpFleet
  include Reporting

  def test_since_and_release_choose_the_files
    day = two_releases(old: "abc123", new: "abd456")

    assert_equal "abc123", measured("--release", "abc", day).dig("fleet", "release")
    assert_equal 16, measured("--since", "2026-05-04T07:00+02:00", day).dig("fleet", "segments")
    assert_equal MIDNIGHT + (5 * HOUR), CLI::SelectionOptions.since("2026-05-04 05:00")
    assert_equal [1, "gvl_coz: several releases begin with ab: abd456, abc123\n"],
                 refusal("report", "--release", "ab", day)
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
    others = [write("empty.gvlrec", ""), "#{folder}/pipe".tap { File.mkfifo(_1) }]
    others += (1..40).map { write("#{_1}.txt", "hi") }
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
    write_fleet("bare", 0..1, load: nil).first(3).each { File.binwrite(_1, Zlib.gzip(File.binread(_1))) }
    trends = [["#{folder}/plain"], ["#{folder}/bare"], plain].map { measured(*_1).dig("fleet", "trend") }

    assert_equal 1, trends.uniq.size
    assert_nil measured(plain.first)["fleet"]
  end

  def test_a_childs_units_are_its_parents_unless_it_is_a_new_worker
    child = ->(pid, units) { MadeUpService.new(units:, pid:, parent: 1, monotonic: 9, wall: (MIDNIGHT * (10**9)) - 9) }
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
    paths = { a: 1, b: 2 }.map { |release, pid| write(release.name, MadeUpService.new(release:, pid:, wall: pid).to_s) }
    reports = [measured(*paths), measured(folder), measured(write(".both", paths.map { File.binread(_1) }.join))]

    reports.each do |report|
      assert_equal([2], report["processes"].map { _1["pid"] })
      assert_match(/only b was used. Left out: a/, warning(report, "several_releases"))
    end
    assert_equal([1], measured("--release", "a", *paths)["processes"].map { _1["pid"] })
    assert_equal({ "job" => 200 }, GvlCoz::Recording.load(paths).visits)
    assert_equal(%w[a b], json("diff", folder).values_at("before", "after").map { _1["release"] })
  end
end
