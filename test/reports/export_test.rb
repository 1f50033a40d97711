# frozen_string_literal: true

require "zlib"
require "test_helper"
require "support/endless_recording"
require "support/made_up_recording"
require "support/made_up_server"

class ExportTest < GvlCozTest
  FIXTURE = File.join(FIXTURES, "recording-v1.gvlrec")

  def recording = @recording ||= GvlCoz::Recording.load(FIXTURE)
  def output = File.join(folder, "out.json")

  def export(format, source = recording, **)
    source.export(output, format:, **)
    JSON.parse(File.read(output))
  end

  def spans(events, name) = events.select { |event| event["ph"] == "X" && event["name"] == name }

  def assert_nested(events)
    events.select { _1["ph"] == "X" }.group_by { _1["tid"] }.each_value do |track|
      open = []
      track.each do |event|
        start, finish = [event["ts"], event["ts"] + event["dur"]].map { (_1 * 1000).round }
        open.pop while open.any? && open.last <= start

        assert_operator finish, :<=, open.last || finish
        open << finish
      end
    end
  end

  def test_a_wait_says_who_held_the_gvl_and_the_counter_sums_to_all_waiting
    events = export(:perfetto)
    counter = events.select { _1["ph"] == "C" }
    area = counter.each_cons(2).sum { |from, to| from["args"]["threads"] * (to["ts"] - from["ts"]) }

    assert_equal "reports#export", spans(events, "GVL waited").max_by { _1["dur"] }["args"]["holder"]
    assert_in_delta recording.threads.sum(&:waited), area / 1e6, 1e-6
    assert_in_delta recording.threads.sum(&:gc), spans(events, "GC").sum { _1["dur"] } / 1e6, 1e-6
    assert_equal([120, 120], %w[posts#show db].map { spans(events, _1).size })
    assert_nested events
  end

  def test_marks_that_overlap_without_nesting_get_tracks_of_their_own
    overlapping = GvlCoz.record do
      first, second = Array.new(2) { GvlCoz.begin_unit(:job).tap { sleep 0.001 } }
      [first, second].each { |unit| unit.finish.then { sleep 0.001 } }
    end
    events = export(:perfetto, overlapping)

    assert_equal 2, spans(events, "job").map { _1["tid"] }.uniq.size
    assert_nested events
  end

  def test_a_range_cuts_what_crosses_it
    events = export(:perfetto, from: 0.1, to: 0.15).select { _1["ph"] == "X" }

    assert_equal [100_000, 150_000], [events.map { _1["ts"] }.min, events.map { _1["ts"] + _1["dur"] }.max.round]
    assert_match(/recording lasts/, assert_raises(GvlCoz::Error) { export(:firefox, from: 60) }.message)
    assert_raises(ArgumentError) { export(:firefox, from: 0.2, to: 0.1) }
  end

  def test_an_export_too_large_for_the_viewers_says_which_range_fits
    large = File.join(folder, "large.gvlrec")
    GvlCoz.record(output: large, stacks: false) { 1_600_000.times { GvlCoz.progress(:job) } }
    result = gvl_coz("export", "--format", "firefox", "-o", output, large)

    assert_match(/too large for the viewers.*--from 0.0 --to [\d.]+/, result.err)
    assert_equal [1, false], [result.status.exitstatus, File.exist?(output)]
  end

  def test_it_compresses_by_name_and_never_overwrites_a_recording
    recording.export("#{output}.gz", format: :firefox)

    assert_equal export(:firefox), JSON.parse(Zlib.gunzip(File.binread("#{output}.gz")))
    assert_raises(GvlCoz::FileError) { recording.export(write("in.gvlrec", File.binread(FIXTURE)), format: :firefox) }
  end

  def test_a_failure_leaves_the_earlier_file_and_nothing_else
    profile = File.join(FIXTURES, "profile-v1.jsonl")
    { %w[export --format firefox -o out.json] => FIXTURE, %w[export --format perfetto -o out.gz] => FIXTURE,
      %w[export --format coz -o out.coz] => profile, %w[report --html out.html] => profile }.each do |arguments, source|
      earlier = write(arguments.last, "earlier")
      result = execute("sh", "-c", 'ulimit -f 0; exec "$@"', "sh", RbConfig.ruby, "#{ROOT}/exe/gvl_coz", *arguments,
                       source)

      assert_match(/^gvl_coz: cannot write out\.\w+: File too large\n\z/, result.err)
      assert_equal [1, "earlier", [arguments.last]],
                   [result.status.exitstatus, File.read(earlier), Dir.children(folder)]
      File.delete(earlier)
    end
  end

  def test_it_writes_through_a_link_and_keeps_the_permissions
    File.chmod(0o600, write("real.json", ""))
    File.symlink("real.json", output)

    refute_empty export(:perfetto)
    assert_equal [true, 0o600], [File.symlink?(output), File.stat(output).mode & 0o777]
  end

  # Enough for several batches in each list.
  def test_tables_that_were_written_in_pieces_are_whole_and_in_order
    long = GvlCoz::Recording.load(write("long.gvlrec", MadeUpServer.new(seconds: 20, threads: 2).to_s))
    profile = export(:firefox, long)

    profile["threads"].zip(long.threads) do |thread, times|
      markers, samples = thread.values_at("markers", "samples")
      held = markers["name"].count(thread["stringArray"].index("GVL held"))

      assert_equal [times.releases, [markers["length"]]], [held, markers.except("length").values.map(&:size).uniq]
      assert_equal [markers["startTime"].sort, samples["time"].sort], [markers["startTime"], samples["time"]]
    end
    assert_equal 0, profile.dig("counters", 0, "samples", "count").sum
    assert_equal long.threads.sum(&:releases), spans(export(:perfetto, long), "GVL held").size
  end

  # Its timeline alone is 200 MB. The events of its last seconds were on the disk too.
  def test_a_long_recording_is_exported_from_the_disk
    skip "it reads Linux's figure for memory" unless File.exist?("/proc/self/status")
    EndlessRecording.write(File.join(folder, "long.gvlrec"), 600_000)
    peak = in_own_process(<<~'RUBY')
      GvlCoz::Recording.load("long.gvlrec").export("out.json", format: :perfetto, from: 59.0, to: 59.1)
      File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1].to_i / 1024
    RUBY
    events = JSON.parse(File.read(output))

    assert_operator peak, :<, 150
    assert_equal([1000, 1000], ["GVL held", "job"].map { spans(events, _1).size })
  end

  def test_rows_come_back_from_the_disk_in_order_with_the_outermost_first
    recording.export(output, format: :perfetto, to: 0.01)
    spool = GvlCoz.const_get(:Spool).new(0)
    rows = GvlCoz.const_get(:Exports)::Rows
    lists = [[[1, 2], [5, 6, 7], [9, 9], [3, 4]], [[1, 8], [6, 7]]].map { _1.reduce(rows.new(spool, 4), :<<) }

    assert_equal [[1, 8], [1, 2], [3, 4], [5, 6, 7], [6, 7], [9, 9]], rows.enum_for(:merge, *lists).to_a
  ensure
    spool&.close
  end

  def test_names_stay_text
    odd = GvlCoz.record do
      background("a\"b\n\xFF".b) do
        GvlCoz.latency(:job, label: "</script>\e[2J") do
          sleep 0.001
        end
      end.join
    end

    assert_includes export(:firefox, odd)["threads"].map { _1["name"] }, "a\"b\n\\xFF"
    assert_equal 1, spans(export(:perfetto, odd), "</script>\e[2J").size
    refute_match(/\e/, odd.to_s)
  end
end
