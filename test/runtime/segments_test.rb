# frozen_string_literal: true

require "test_helper"
require "gvl_coz/integrations/report_task"
require "gvl_coz/runtime/continuous/scheduler"

# When segments are made, kept and sent, with made-up files and a made-up clock.
class SegmentsTest < GvlCozTest
  CONTINUOUS = GvlCoz.const_get(:Continuous)

  def segments = @segments ||= GvlCoz.const_get(:SegmentFolder).new(folder).tap(&:make)
  def named(number) = format("segment-20260301-0000%02d.000-host-%d.gvlrec", number, 99 - number)
  def sender(**) = CONTINUOUS::Sender.new(pauses: 0.001..0.004, **)

  def add(number, bytes = 100, unsent: false)
    write(named(number), "x" * bytes)
    File.write(segments.mark(named(number)), "") if unsent
  end

  def warnings(&)
    GvlCoz.const_get(:Guard).instance_variable_get(:@warned).clear
    capture_io(&).last.lines
  end

  def test_wrong_settings_are_refused_by_name
    { segment: [0, 601, "20", Float::NAN], every: [-1, "5m"], retain: [256, "1GB", Float::INFINITY],
      store: ["s3://bucket", true], orders: [{}, :redis], release: [7, "x" * 201] }.each do |name, values|
      values.each do |value|
        error = assert_raises(ArgumentError, TypeError) { GvlCoz::Config.new.with(name => value) }

        assert_match(/\A#{name} must/, error.message)
      end
    end
  end

  def test_the_defaults_and_nil_brings_them_back
    config = GvlCoz::Config.new.with(segment: 1, retain: 1e6).with(segment: nil, retain: nil)

    assert_equal([20.0, 300.0, 268_435_456, nil, nil], %i[segment every retain store orders].map { config.send(_1) })
  end

  def test_segments_begin_at_random_never_overlap_and_average_every
    timetable = CONTINUOUS::Timetable.new(20, 300, 0, Random.new(1))
    gaps = Array.new(20_000) { timetable.next_at.tap { timetable.due?(_1) } }.each_cons(2).map { |from, to| to - from }

    assert_in_delta 300, gaps.sum / gaps.size, 3
    assert_equal [20, 580], gaps.minmax.map(&:round)
    refute timetable.due?(timetable.next_at - 1)
  end

  def test_long_waits_add_at_most_a_third_as_many
    timetable = CONTINUOUS::Timetable.new(20, 300, 0)

    assert_equal(96, 86_400.times.count { |now| timetable.room_for_long_wait?(now) && timetable.took_long_wait(now) })
  end

  def test_a_wait_is_unusual_if_it_is_long_and_none_as_long_was_met_lately
    counts = [0] * 52
    waits = CONTINUOUS::LongWaits.new(counts.dup, 300)
    seen = { 0 => 0.2, 1 => 0.3, 2 => 0.4, 3 => 3, 4 => 0.7, 400 => 0.3 }.map do |now, seconds|
      counts[Math.log2(seconds).ceil + 20] += 1
      waits.look(counts.dup, now)
    end

    assert_equal [nil, 0.25, nil, 2.0, nil, 0.25, nil], [*seen, waits.look(counts, 1000)]
  end

  def test_retain_deletes_the_oldest_segments_and_nothing_else_and_counts_the_unsent
    others = ["20250101-000000.000-host-1.gvlrec", "segment-notes.gvlrec", "#{named(0)}.gz", "\xFF"]
    others.each { File.write(File.join(folder.b, _1.b), "x" * 1000) }
    Dir.mkdir(segments.segment(named(0)))
    File.symlink(others.first, segments.segment(named(1)))
    File.write(segments.draft(named(2)), "x" * 1000)
    (3..8).each { add(_1, unsent: _1.even?) }
    said = warnings { 2.times { CONTINUOUS::Retention.new(segments).prune(250) } }

    assert_equal [".segments", *others, *[0, 1, 7, 8].map { named(_1) }].map(&:b).sort,
                 Dir.children(folder.b).map(&:b).sort
    assert_equal [{ kept: 2, bytes: 200, unsent: 1, lost: 2 }, [named(2)]], [segments.status, segments.drafts]
    assert_match(/\Agvl_coz: 2 segments so far had to be deleted[^\n]*\n\z/, said.join)
  end

  def test_a_large_folder_is_listed_whole
    names = Array.new(300) { "segment-20260301-000000.000-#{"h" * 64}-#{_1}.gvlrec" }.each { write(_1, "") }

    assert_equal names.sort, segments.finished
  end

  def test_the_newest_and_one_that_is_being_sent_stay
    (1..3).each { add(_1, unsent: true) }
    warnings { segments.alone_with(segments.mark(named(1))) { CONTINUOUS::Retention.new(segments).prune(1) } }

    assert_equal [[named(1), named(3)], 1], [segments.finished, segments.lost]
  end

  def test_rivals_in_one_folder_send_or_count_each_segment_once
    60.times { add(_1, unsent: true) }
    sent = []
    rivals = Array.new(3) do
      [-> { sender.send_all(segments) { ->(path) { sent << File.basename(path) if File.size(path) } } },
       -> { CONTINUOUS::Retention.new(segments).prune(1000) }]
    end
    warnings { rivals.flatten.map { Thread.new(&_1) }.each(&:join) }
    sender.send_all(segments) { ->(path) { sent << File.basename(path) } }

    assert_equal [60, sent, []], [sent.size + segments.lost, sent.uniq, segments.marked]
  end

  def test_a_failing_store_is_tried_ever_less_often_and_one_bad_segment_holds_up_no_other
    (1..2).each { add(_1, unsent: true) }
    tries = []
    pauses = []
    store = lambda do |path|
      tries << path[/(\d)\.000/, 1].to_i
      raise LoadError, "no such gem" if tries.last == 1 && tries.size < 7
    end
    own = CONTINUOUS::Sender.new(pauses: 1.0..8.0)
    own.define_singleton_method(:sleep) { pauses << _1 }
    said = warnings { own.send_all(segments) { store } }

    assert_equal [[1, 2, 1, 1, 1, 1, 1], [], nil], [tries, segments.marked, own.trouble]
    assert_equal([1, 1, 2, 4, 8], pauses.map { 2**Math.log2(_1).ceil })
    assert_match(/\Agvl_coz: the store did not take a segment: no such gem \(LoadError\)[^\n]*\n\z/, said.join)
  end

  def test_a_store_that_hangs_is_given_up_on_and_tried_again
    add(1, unsent: true)
    tries = 0
    said = warnings { sender(patience: 0.1).send_all(segments) { ->(_path) { sleep if (tries += 1) == 1 } } }

    assert_empty segments.marked
    assert_match(/gave no answer/, said.join)
  end

  def report_task(options, store: nil)
    GvlCoz.const_get(:Integrations)::ReportTask.new(GvlCoz::Config.new.with(store:), options)
  end

  def test_past_its_limit_the_report_task_thins_each_process_alike
    names = (10..21).map { "segment-20260301-0000#{_1}.000-web-#{_1 % 2}.gvlrec" }
    chosen = nil

    assert_output(/4 of the 12 segments/) { chosen = report_task({ "LIMIT" => "4" }).send(:choose, names) }
    assert_equal names.values_at(0, 1, 6, 7), chosen.sort
  end

  def test_the_report_task_says_what_is_wrong
    { { "SINCE" => "lately" } => /SINCE must be like/, { "SINCE" => "1h", "UNTIL" => "2h" } => /before UNTIL/,
      { "SINCE" => "1970-01-01" } => /within a year/, { "LIMIT" => "all" } => /LIMIT must/,
      {} => /no store to fetch from/ }.each do |options, words|
      assert_match words, assert_raises(ArgumentError, GvlCoz::Error) { report_task(options).call }.message
    end
    assert_match(/Copy the segments/, assert_raises(GvlCoz::Error) { report_task({}, store: proc {}).call }.message)
  end
end
