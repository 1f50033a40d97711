# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"

# Lane: alone
class RecorderTest < GvlCozTest
  def path = File.join(folder, "out.gvlrec")
  def thread_named(recording, name) = recording.threads.find { |row| row.name == name }

  def test_a_recording_agrees_with_the_timers_and_live_blame
    GvlCoz.start(blame: true)
    recording = GvlCoz.record(output: path) do
      %w[a b c].map do |name|
        background(name) { 40.times { GvlCoz.latency(:job, label: name * 2) { compute(1).then { sleep 0.001 } } } }
      end.each(&:join)
    end
    live = GvlCoz.snapshot
    stats = live.threads.find { |thread| thread.name == "b" }

    assert_equal({ "job" => 120 }, recording.visits)
    %i[held waited blocked].each { |part| assert_in_delta stats.send(part), thread_named(recording, "b")[part], 0.002 }
    assert_in_delta(*[live, recording].map { |each| each.blame.select { _1.victim == "bb" }.sum(&:seconds) }, 0.002)
    assert_in_delta recording.threads.sum(&:waited), recording.blame.sum(&:seconds), 1e-6
    assert_equal recording.to_h, GvlCoz::Recording.load(path, path).to_h
    assert_empty recording.warnings
  end

  def test_a_longer_interval_takes_fewer_samples
    recording = GvlCoz.record(output: path, interval: 0.02) { compute(300) }
    samples = 0
    track = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { _1.read_file(path) }.tracks.first
    track.timeline.each_sample(track.start, track.finish) { samples += 1 }

    assert_includes 1..(recording.duration / 0.01), samples
    assert_match(/interval/, assert_raises(ArgumentError) { GvlCoz.start_recording(interval: 5) }.message)
  end

  def test_it_needs_no_output_and_cleans_up_when_the_block_raises
    assert_raises(IOError) { GvlCoz.record { raise IOError } }
    assert_equal ["job"], GvlCoz.record { GvlCoz.progress(:job) }.points
  end

  def test_one_runs_at_a_time_and_bad_settings_are_named
    GvlCoz.record { assert_match(/already running/, assert_raises(GvlCoz::Error) { GvlCoz.start_recording }.message) }

    assert_match(/keep/, assert_raises(ArgumentError) { GvlCoz.start_recording(dump_on_wait: 1) }.message)
    assert_raises(TypeError) { GvlCoz.start_recording(keep: "5") }
    assert_raises(GvlCoz::FileError) { GvlCoz.start_recording(output: File.join(folder, "no/such.gvlrec")) }
    assert_raises(GvlCoz::FileError) { GvlCoz.start_recording(output: write("notes.txt", "mine")) }
  end

  def test_warmup_and_duration_bound_it
    running = GvlCoz.start_recording(warmup: 0.5, duration: 0.2)
    GvlCoz.progress(:boot)
    wait_until { GvlCoz.progress(:job) || !running.running? }

    assert_includes 0.1..0.6, running.stop.duration
    assert_equal ["job"], running.stop.points
  end

  def test_it_runs_beside_a_profile_whichever_ends_first
    workers(2) { GvlCoz.latency(:job) { compute(1).then { sleep 0.001 } } }
    first = GvlCoz.start_recording
    profiling = GvlCoz.start_profile(targets: ["method:Work#compute"])
    sleep 0.3
    first.finish
    second = GvlCoz.start_recording
    sleep 0.3

    assert_operator profiling.stop.ranking.first.share, :>, 0.1
    sleep 0.1

    assert_equal([["delays_recorded"]] * 2, [first, second].map { codes(_1.stop) })
  end

  def test_a_flight_recorder_dumps_its_last_seconds_on_request
    running = GvlCoz.start_recording(keep: 1, output: path)
    GvlCoz.progress(:old)
    sleep 1.1
    GvlCoz.progress(:recent)

    assert_predicate File.size(path), :zero?
    dumps = Array.new(2) { running.dump }
    last = running.stop

    [*dumps, last].each { |dump| assert_equal [["recent"], 1.0], [dump.points, dump.duration.round(1)] }
    assert_in_delta 1, thread_named(last, "main").wall, 0.02
    assert_raises(GvlCoz::NotRunningError) { running.dump }
  end

  def test_a_flight_recorder_dumps_after_a_long_wait_only
    running = GvlCoz.start_recording(keep: 0.6, dump_on_wait: 0.08, output: path)
    spin_for(0.3) # Only the recorder's own thread waits for this.
    background("victim") { loop { sleep 0.002 } }
    sleep 0.2

    assert_empty running.dumps
    GvlCoz.latency(:job, label: "hog") { spin_for(0.15) }
    wait_until { running.dumps.any? }
    running.finish

    assert_equal "hog", GvlCoz::Recording.load(running.dumps.first).long_holds.first.holder
  end

  def test_a_flight_recorder_says_when_its_buffer_was_too_small
    recording = GvlCoz.record(keep: 60, buffer: 256 * 1024) { 200_000.times { GvlCoz.progress(:job) } }

    assert_equal ["buffer_too_small"], codes(recording)
    assert_includes 20_000..100_000, recording.visits.fetch("job")
  end

  def test_events_that_a_slow_disk_cannot_take_are_counted_in_every_report
    File.mkfifo(pipe = File.join(folder, "slow"))
    gate = Thread::Queue.new
    disk = background { File.open(pipe, "rb") { |slow| gate.pop && File.binwrite(path, slow.read) } }
    GvlCoz.record(output: pipe, buffer: 256 * 1024, stacks: false) do
      200_000.times { GvlCoz.progress(:job) }
      gate << true
    end
    recording = disk.join.then { GvlCoz::Recording.load(path) }
    dropped = recording.dropped_events

    assert_in_delta 200_000, recording.visits.fetch("job") + dropped, 100
    assert_operator dropped, :>, 100_000
    [gvl_coz("report", path).out, gvl_coz("report", "--json", path).out,
     gvl_coz("export", "--format", "firefox", "--force", "--to", "0.001", "-o", "out.json", path).err,
     File.read(File.join(folder, "out.json"))].each { |text| assert_includes text, "#{dropped} events had to be" }
  end

  def test_a_full_disk_stops_the_recording_and_not_the_program
    result = succeed(*ruby_command("-rgvl_coz"), "-e", <<~RUBY)
      Process.setrlimit(:FSIZE, 100_000)
      running = GvlCoz.start_recording(output: "out.gvlrec")
      GvlCoz.progress(:job) while running.running?
      puts running.stop.warnings.map(&:code), running.stop.events > 1000
      puts GvlCoz.record(output: "/dev/full") { sleep 0.01 }.warnings.map(&:code) if File.exist?("/dev/full")
    RUBY

    assert_match(/\Awrite_failed\nunfinished\ntrue\n(write_failed\n)?\z/, result.out)
    assert_equal 1, result.err.scan("File too large").size
  end
end
