# frozen_string_literal: true

require "test_helper"
require "zlib"

class RecordingFileTest < GvlCozTest
  FIXTURE = File.join(FIXTURES, "recording-v1.gvlrec")
  MAGIC = "gvl_coz.recording\0".b

  def original = File.binread(FIXTURE)
  def chunks = original.split(/(?=#{MAGIC})/no)
  def load_bytes(bytes) = GvlCoz::Recording.load(write("changed.gvlrec", bytes))
  def refusal(bytes) = assert_raises(GvlCoz::FileError) { load_bytes(bytes) }.message

  def chunk(kind, payload, version: 1)
    [MAGIC, version, kind, original[20, 8], payload.bytesize, NATIVE.checksum(payload), payload].pack("a18Caa8VVa*")
  end

  def test_version_1_opens_whole
    recording = GvlCoz::Recording.load(FIXTURE)

    assert_equal({ "request" => 121 }, recording.visits)
    assert_equal ["main", "worker 1", "worker 2", "worker 3", "exporter"], recording.threads.map(&:name)
    assert_equal %w[reports#export Shop#to_csv], recording.long_holds.first.to_h.values_at(:holder, :place)
    assert_empty recording.warnings
  end

  # Each of its 48 children ran one job, and most of them wrote no call of their own.
  def test_version_2_opens_whole
    recording = GvlCoz::Recording.load(File.join(FIXTURES, "recording-v2.gvlrec"))
    exported = File.join(folder, "out.json").tap { |path| recording.export(path, format: :firefox) }

    assert_equal({ "job" => 48 }, recording.visits)
    assert_equal ["main", "main in children"], recording.threads.map(&:name)
    assert_empty(%w[Job#render Job#query].reject { File.read(exported).include?(_1) })
    assert_empty recording.warnings
  end

  def test_unknown_chunks_and_notes_are_skipped
    extended = chunks.insert(1, chunk("Z", "new"), chunk("N", '{"type":"new"}')).join

    assert_equal GvlCoz::Recording.load(FIXTURE).to_h, load_bytes(extended).to_h
  end

  def test_a_gzipped_recording_reads_like_the_original_and_is_known_for_one
    path = write("é packed.gz", chunks.map { Zlib.gzip(_1) }.join)

    assert_equal GvlCoz::Recording.load(FIXTURE).to_h, GvlCoz::Recording.load(path).to_h
    assert_match(/^Recorded/, gvl_coz("report", "--all", path, env: { "LC_ALL" => "C" }).out)
    assert_match(/is a recording/, assert_raises(GvlCoz::FileError) { GvlCoz::Profile.load(path) }.message)
  end

  def test_chunks_that_all_claim_to_overlap_are_refused_quickly
    liar = [MAGIC, 1, "E", 0, 1_000_000, 0].pack("a18CaQ<VV")

    assert_match(/too badly damaged/, refusal(original + (liar * 100_000)))
  end

  def test_what_is_not_a_readable_recording_is_refused_by_name
    assert_match(/version 99.*update the gem/, refusal(chunk("N", "{}", version: 99)))
    assert_match(/is empty/, refusal(""))
    assert_match(/cut off/, refusal(original[0, 50]))
    assert_match(/it is a profile/, refusal(File.binread(File.join(FIXTURES, "profile-v1.jsonl"))))
    assert_raises(GvlCoz::FileError) { GvlCoz::Recording.load(folder) }
    assert_match(/it is a recording/, assert_raises(GvlCoz::FileError) { GvlCoz::Profile.load(FIXTURE) }.message)
  end

  def test_a_cut_or_damaged_file_gives_the_rest_with_a_warning
    assert_equal %w[cut_off unfinished], codes(load_bytes(original[0..-20]))

    damaged = chunks.tap { |all| all.select { _1[19] == "E" }.fetch(1)[100] = "??" }.join
    recording = load_bytes(damaged)

    assert_equal ["damaged_records"], codes(recording)
    assert_includes 1..120, recording.visits.fetch("request")
  end

  def test_nonsense_with_sound_checksums_never_raises_anything_else
    random = Random.new(3)
    60.times do
      changed = chunks.map do |whole|
        payload = whole[36..]
        3.times { payload.setbyte(random.rand(payload.size), random.rand(48..57)) } if random.rand < 0.4
        chunk(whole[19], payload)
      end
      recording = load_bytes(changed.join)
      recording.export(File.join(folder, "out.json"), format: %i[firefox perfetto].sample(random:), to: 0.2)

      assert_match(/^Recorded/, recording.to_s)
    rescue GvlCoz::Error => e
      assert_match(/damaged|nothing to export/, e.message)
    end
  end
end
