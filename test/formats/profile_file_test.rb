# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/file_format"
require "zlib"
require "support/made_up_profile"

class ProfileFileTest < GvlCozTest
  CLEAN = MadeUpProfile.new({ "region:db" => 0.25 }, rounds: 5).to_s.freeze

  def read(content) = GvlCoz::Profile.load(write("profile.jsonl", content))
  def refusal(content) = assert_raises(GvlCoz::FileError) { read(content) }.message

  def test_every_released_format_version_opens
    profile = GvlCoz::Profile.load(File.join(FIXTURES, "profile-v1.jsonl"))

    assert_equal %w[region:render region:query], profile.ranking.map(&:target)
    assert_equal :helps, profile.predict("region:render").verdict
    assert_equal 7, profile.threads.size
    assert_empty codes(profile) & %w[damaged_records cut_off unfinished]
  end

  def test_a_file_as_people_save_it_reads_like_a_clean_one
    variants = [CLEAN.gsub("\n", "\r\n"), "\uFEFF#{CLEAN}", "\n#{CLEAN.gsub("\n", "\n \n")}", CLEAN.chomp, CLEAN * 2,
                CLEAN.sub("\n", "\n{\"type\":\"from_the_future\"}\n"), CLEAN.tr("\n", "\r"), CLEAN.chomp * 2,
                "\uFEFF#{CLEAN.chomp}" * 2, "\uFEFF#{CLEAN.gsub("\n", "\r\n")}".encode("UTF-16LE"), Zlib.gzip(CLEAN),
                Zlib.gzip("\uFEFF#{CLEAN.chomp}") * 2, "#{Zlib.gzip(CLEAN[0, 999])}\0\0".b + Zlib.gzip(CLEAN[999..])]

    variants.each { |variant| assert_equal read(CLEAN).to_h, read(variant).to_h }
  end

  def test_a_profile_appended_to_a_cut_off_one_is_whole
    other = MadeUpProfile.new({ "region:db" => 0.25 }, rounds: 5, seed: 2).to_s
    joined = read(CLEAN[0...-20] + other)

    assert_equal read("#{CLEAN[0...-20]}\n#{other}").to_h[:predictions], joined.to_h[:predictions]
    assert_includes codes(joined), "damaged_records"
  end

  def test_damaged_gzip_gives_what_it_has_and_a_bomb_is_refused
    packed = Zlib.gzip(CLEAN)

    [packed[0...-9], "#{packed}junk".b].each { |damaged| assert_match(/is gzipped, and is/, read(damaged).to_s) }
    assert_match(/is gzipped, and is cut off/, refusal(packed[0, 12]))
    assert_match(/200 times its size/, refusal(Zlib.gzip("\n" * 8_000_000) * 500))
  end

  def test_a_cut_off_or_damaged_file_gives_what_it_has
    cut_off = read(CLEAN[0...-20])

    assert_equal %w[cut_off unfinished], codes(cut_off)
    assert_equal read(CLEAN).ranking, cut_off.ranking
    assert_includes codes(read(CLEAN.sub('"visits":', '"visits":"many","was":'))), "damaged_records"
    ['"region:"', '"nonsense"', "null"].each do |target|
      assert_match(/unreadable/, read(CLEAN.gsub('"region:db"', target)).to_s)
    end
  end

  def test_files_that_cannot_be_read_say_why
    assert_match(/is empty/, refusal(""))
    assert_match(/cut off/, refusal(CLEAN[0, 30]))
    assert_match(/version 2.*update the gem/, refusal(CLEAN.sub('"version":1', '"version":2')))
    assert_match(/is a report/, refusal(JSON.generate(read(CLEAN).to_h)))
    ["hello", "[1]", '{"a":1}', Random.new(1).bytes(5000)].each do |text|
      assert_match(/not a gvl_coz profile/, refusal(text))
    end
    assert_match(/No such file/, assert_raises(GvlCoz::FileError) { GvlCoz::Profile.load("missing.jsonl") }.message)
    assert_match(/directory/, assert_raises(GvlCoz::FileError) { GvlCoz::Profile.load(folder) }.message)
  end

  def test_no_mutation_gives_anything_but_a_report_or_a_file_error
    random = Random.new(1)
    values = [0, -1, 1e300, nil, "x", [], {}, true, 0.5, 99_999_999_999].map(&:to_json)
    spans = CLEAN.enum_for(:scan, /(?<=:)[\d.]+|null|(?<=:)"\w+"/).map { Regexp.last_match.offset(0) }
    reports = Array.new(100) do
      from, to = spans.sample(random:)
      profile = read(CLEAN[0...from] + values.sample(random:) + CLEAN[to..])
      JSON.generate(profile.to_h) + profile.to_s
    rescue GvlCoz::FileError
      nil
    end

    assert_operator reports.compact.size, :>, 75
  end

  def test_names_stay_text
    name = "a \"b\"\n\e[31m\\ é \xFF"
    path = File.join(folder, "profile.jsonl")
    live = GvlCoz.profile(output: path) do
      background(name) { GvlCoz.latency(name) { GvlCoz.region(name) { nil } } }.join
    end
    profile = GvlCoz::Profile.load(path)
    kept = "a \"b\"\n\e[31m\\ é \\xFF"

    assert_equal live.to_h, profile.to_h
    assert_equal [[kept], ["region:#{kept}"]], [profile.points, profile.targets]
    assert_includes JSON.parse(JSON.generate(profile.to_h))["threads"].map { |thread| thread["name"] }, kept
    refute_includes profile.to_s, "\e"
  end

  def test_an_earlier_file_that_another_process_moves_first_is_no_error
    path = write("profile.jsonl", CLEAN)
    rival = TracePoint.new(:c_call) { |call| File.rename(path, "#{path}.old") if call.method_id == :rename }
    rival.enable(target_thread: Thread.current) { GvlCoz.const_get(:FileFormat)::PROFILE.create(path).close }

    assert_equal ["", CLEAN], [File.read(path), File.read("#{path}.old")]
  end

  def test_writing_never_destroys_a_file
    source = write("app.rb", "puts 1\n")
    assert_raises(GvlCoz::FileError) { GvlCoz.profile(output: source) { nil } }
    path = write("profile.jsonl", CLEAN)
    GvlCoz.profile(output: path) { nil }

    assert_equal ["puts 1\n", CLEAN], [File.read(source), File.read("#{path}.old")]
    assert_empty GvlCoz::Profile.load(path).points
  end
end
