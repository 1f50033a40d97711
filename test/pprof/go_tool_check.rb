# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"

# Reads what the command exports with Go's own pprof, which bin/install-go installs.
class GoToolCheck < GvlCozTest
  GO = IO.popen([File.join(ROOT, "bin/install-go")], &:read).chomp
  OFFLINE = { "GOTOOLCHAIN" => "local", "GOPROXY" => "off" }.freeze
  KINDS = {
    "posts#show" => [[:run, 2, "show app/posts.rb:3"], [:wait, 6, "show app/posts.rb:4", "PG#exec"]],
    "caf\u00e9#index" => [[:run, 12, "index app/cafe.rb:3", "Shop::Cart#<< app/cart.rb:9"], [:wait, 9, "IO#write"]]
  }.freeze

  def output = File.join(folder, "app.pb.gz")
  def pprof(*options) = succeed(GO, "tool", "pprof", "-unit=ns", *options, output, env: { **OFFLINE, "HOME" => folder })
  def total(*options) = pprof("-top", "-nodefraction=0", *options).out[/accounting for (\d+)ns/, 1].to_i / 1e9

  def export(path)
    result = gvl_coz("export", "--format", "pprof", "-o", output, path)

    assert_match(/open it with `go tool pprof`/, result.out + result.err)
    GvlCoz::Recording.load(path)
  end

  def test_pprof_finds_the_recordings_sums_tags_and_lines
    recording = export(write("app.gvlrec", MadeUpApp.new(release: "v7").threads(3, KINDS).to_s))
    caused = recording.blame.select { |row| row.holder_label == "posts#show" }.sum(&:seconds)
    top = pprof("-top", "-lines")

    %i[held waited blocked].each { assert_in_delta recording.threads.sum(&_1), total("-sample_index=#{_1}"), 1e-8 }
    assert_in_delta caused, total("-sample_index=wait_caused", "-tagfocus=label=posts#show"), 1e-8
    assert_match(%r{Type: held\n.*cum%\n[^\n]* Shop::Cart#<< app/cart.rb:9\n}m, top.out)
    assert_match(/label:.*café#index.*point:.*request.*release:.*v7/m, pprof("-tags").out)
    assert_empty top.err
  end

  def spin = compute(30)

  def test_pprof_reads_a_real_recording_with_odd_names
    path = File.join(folder, "real.gvlrec")
    GvlCoz.record(output: path) { GvlCoz.latency(:job, label: "a\xFF".b) { spin } }
    recording = export(path)

    assert_in_delta recording.threads.sum(&:held), total, 1e-8
    assert_includes pprof("-top", "-tagfocus=label=xFF").out, "GoToolCheck#spin"
  end
end
