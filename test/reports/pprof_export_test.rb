# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"
require "support/pprof_file"

class PprofExportTest < GvlCozTest
  MILLISECOND = 1_000_000
  TYPES = %w[held waited blocked wait_caused].freeze
  KINDS = {
    "posts#show" => [[:run, 2, "show app/posts.rb:3"], [:wait, 6, "show app/posts.rb:4", "PG#exec"]],
    "reports#export" => [[:run, 9, "export app/reports.rb:3", "CSV#<< /gems/csv-3.3/lib/csv.rb:9"],
                         [:run, 3, "export app/reports.rb:4"], [:gc, 1, "export app/reports.rb:5"],
                         [:asleep, 2, "export app/reports.rb:6"], [:wait, 20, "export app/reports.rb:7", "IO#write"]]
  }.freeze

  def output = File.join(folder, "out.pb")
  def read(*files) = GvlCoz::Recording.load(files.each_with_index.map { |file, at| write("#{at}.gvlrec", file.to_s) })
  def app(**) = MadeUpApp.new(seconds: 4, handover: 1, **).threads(3, KINDS)
  def export(source, **) = source.export(output, format: :pprof, **).then { PprofFile.new(output) }
  def milliseconds(file, *, **) = TYPES.map { |type| (file.sum(type, *, **) * 1000).round(6) }

  # Thread 1 runs `early` for 4 ms and `late` for 6. Threads 2 and 3 wait from 4 and 7 ms, and 2 has the GVL from 11.
  def scripted(**)
    frames = %w[early late read].map { [_1, "/app/a.rb", 1, false] }
    recording = MadeUpRecording.new(**).names("points", "job").names("labels", "hog")
                               .tree(frames, [[0, 0, 1], [0, 1, 2], [0, 2, 3]])
    [[0, 2, :acquired], [0, 2, :released, 3], [0, 3, :acquired], [0, 3, :released, 3], [0, 1, :acquired],
     [0, 1, :unit_begin, 1, 1], [1, 1, :sample, 1], [3, 1, :sample, 1], [4, 2, :wants], [5, 1, :sample, 2],
     [7, 3, :wants], [8, 1, :sample, 2], [9, 1, :sample, 2], [10, 1, :unit_end, 1, 1, 1], [10, 1, :released, 2],
     [11, 2, :acquired], [12, 2, :released, 3], [12, 3, :acquired]].each do |time, *event|
      recording.event(time * MILLISECOND, *event)
    end
    recording
  end

  def test_each_time_goes_to_the_stack_that_spent_or_caused_it
    file = export(read(scripted))

    assert_equal [4, 0, 0, 0], milliseconds(file, "early", point: "job", label: "hog")
    assert_equal [6, 0, 0, 9], milliseconds(file, "late", point: "job", label: "hog")
    assert_equal [0, 12, 11, 0], milliseconds(file, "read")
    assert_equal [0, 0, 0, 2], milliseconds(file, "(hand-over)")
    assert_equal [1, 0, 0, 1], milliseconds(file, "(no stack)")
  end

  def test_a_range_cuts_what_crosses_it
    file = export(read(scripted(wall: 10**18)), from: 0.006, to: 0.0105)

    assert_equal [4, 8, 1.5, 8], milliseconds(file)
    assert_equal [4, 0, 0, 7], milliseconds(file, "late", label: "hog")
    assert_equal [(10**18) + (6 * MILLISECOND), 4.5 * MILLISECOND], [file.start, file.duration]
  end

  # The stored one is real: it has preemptions, and threads of gvl_coz's own.
  def test_the_totals_are_the_recordings_own_sums_and_blame
    [read(app), GvlCoz::Recording.load(File.join(FIXTURES, "recording-v1.gvlrec"))].each do |recording|
      file = export(recording)
      caused = recording.blame.group_by(&:holder_label).transform_values { |rows| rows.sum(&:seconds) }

      %w[held waited blocked].each { |type| assert_in_delta recording.threads.sum(&type.to_sym), file.sum(type), 1e-8 }
      assert_in_delta caused.values.sum, file.sum("wait_caused"), 1e-8
      assert_in_delta caused.fetch("(hand-over)"), file.sum("wait_caused", "(hand-over)"), 1e-8
      assert_in_delta caused.fetch("(gc)", 0), file.sum("wait_caused", "(GC)"), 1e-8
      KINDS.each_key do |label|
        own = file.sum("wait_caused", label:) - file.sum("wait_caused", "(GC)", label:)

        assert_in_delta caused.fetch(label), own, 1e-8
      end
    end
  end

  def test_a_label_keeps_its_own_samples_and_each_step_has_its_share
    file = export(read(app), label: "reports#export")
    shares = { "CSV#<<" => 9, "export" => 3, "(GC)" => 1, "(asleep with the GVL)" => 2 }

    assert_equal [{ point: "request", label: "reports#export" }], file.samples.map(&:tags).uniq
    shares.each { |leaf, share| assert_in_delta share / 15.0, file.sum("held", leaf) / file.sum("held"), 0.01 }
    assert_equal file.sum("blocked"), file.sum("blocked", "IO#write")
    assert_includes file.samples.map(&:frames), ["export", "(GC)"]
  end

  def test_a_scope_drops_frames_and_no_time
    recording = read(app)
    file = export(recording, scope: "app/reports.rb")

    assert_equal ["export"], file.samples.flat_map(&:frames).uniq.grep_v(/\A\(/)
    assert_equal milliseconds(export(recording)), milliseconds(file)
  end

  def test_processes_share_samples_which_name_their_release
    one = export(read(scripted))
    two = export(read(*[1, 2].map { |pid| scripted(pid:, release: "v1") }))

    assert_equal one.samples.size, two.samples.size
    assert_equal milliseconds(one).map { 2 * _1 }, milliseconds(two, release: "v1")
  end

  def test_names_stay_valid_text
    file = export(GvlCoz.record { GvlCoz.latency("a\xFF\n".b, label: "é\xC3") { sleep 0.001 } })

    assert_includes file.samples.map(&:tags), { point: "a\\xFF\n", label: "é\\xC3" }
    assert file.strings.all?(&:valid_encoding?)
  end

  def test_bad_input_is_named_and_writes_nothing
    recording = read(scripted)

    assert_match(/no label "cat"/, assert_raises(ArgumentError) { export(recording, label: "cat") }.message)
    assert_match(/recording lasts/, assert_raises(GvlCoz::Error) { export(recording, from: 1) }.message)
    assert_match(/perfetto or pprof/, assert_raises(ArgumentError) { recording.export(output, format: :prof) }.message)
    assert_raises(GvlCoz::FileError) { recording.export(File.join(folder, "0.gvlrec"), format: :pprof) }
    refute_path_exists output
  end
end
