# frozen_string_literal: true

require_relative "helper"
require "support/made_up_profile"
require "support/made_up_service"

# What comparable tools have reported wrongly, in each mode.
class FindingsCheck < SafetyCheck
  in_each_mode :idle_helpers_make_nobody_wait do |mode|
    holders, helpers_releases = in_mode(mode, <<~RUBY)
      GvlCoz.mode = :off
      helpers = Array.new(3) { background("helper") { sleep } }
      wait_until { helpers.all?(&:stop?) }
      GvlCoz.mode = #{mode.inspect}
      30.times { GvlCoz.latency(:job) { spin_for(0.005) } }
      found = findings
      [found.blame.map(&:holder), found.threads.select { _1.name == "helper" }.map { [_1.held, _1.waited] }]
    RUBY

    refute_includes holders, "helper"
    assert_equal [[0, 0]] * 3, helpers_releases
  end

  in_each_mode :names_stay_text do |mode|
    assert_includes in_mode(mode, <<~'RUBY'), "a \"b\"\n\e[31m é \\xFF"
      name = "a \"b\"\n\e[31m \u00e9 ".b.concat(0xFF).force_encoding("UTF-8")
      background(name) { GvlCoz.latency(name, label: name) { GvlCoz.region(name) { sleep 0.001 } } }.join
      JSON.parse(JSON.generate(findings.to_h))["threads"].map { _1["name"] }
    RUBY
  end

  in_each_mode :a_gc_pause_is_shown_as_gc do |mode|
    gc, held = in_mode(mode, <<~RUBY)
      background("collector") { GvlCoz.latency(:job) { GC.start } }.join
      findings.threads.find { _1.name == "collector" }.then { [_1.gc, _1.held] }
    RUBY

    assert_operator gc, :>, 0
    assert_operator gc, :<=, held
  end

  def test_accents_in_a_path_and_the_working_folder_under_the_c_locale
    write("app.rb", <<~RUBY)
      GvlCoz.record(output: "é 1.gvlrec") { GvlCoz.progress(:job) }
      GvlCoz.profile(output: "é 1.jsonl") { GvlCoz.progress(:job) }
    RUBY
    succeed(*ruby_command("-rgvl_coz"), "app.rb", env: { "LC_ALL" => "C" })

    ["é 1.gvlrec", "é 1.jsonl"].each do |path|
      assert_match(/"job"/, gvl_coz("report", "--json", path, env: { "LC_ALL" => "C" }).out)
    end
  end

  def test_the_smallest_files_still_give_every_report
    in_mode(:off, <<~RUBY)
      GvlCoz.record(output: "tiny.gvlrec") { GvlCoz.progress(:job) }
      GvlCoz.profile(output: "tiny.jsonl") { GvlCoz.progress(:job) } && nil
    RUBY
    pages = %w[gvlrec jsonl].map { ["report", "--html", "#{_1}.html", "tiny.#{_1}"] }
    timelines = %w[firefox perfetto].map { ["export", "--format", _1, "-o", "#{_1}.json", "tiny.gvlrec"] }

    (pages + timelines).each do |command|
      result = gvl_coz(*command)

      assert_predicate result.status, :success?, result
      assert_includes File.binread(File.join(folder, command[-2])), "main"
    end
  end

  def test_time_in_a_library_is_also_charged_to_its_caller
    FileUtils.mkdir_p(File.join(folder, "gems/slow-1.0/lib"))
    write("gems/slow-1.0/lib/slow.rb", "module Slow\n  def self.call = sleep(0.002)\nend\n")
    write("app.rb", "module App\n  def self.work = Slow.call\nend\n")
    replayed, live = in_mode(:off, <<~RUBY, "-r./gems/slow-1.0/lib/slow", "-r./app")
      recording = GvlCoz.record { 100.times { GvlCoz.latency(:job) { App.work } } }
      workers(1) { GvlCoz.latency(:job) { App.work } }
      GvlCoz.mode = :experiment
      wait_until(100) { sleep(0.05) && GvlCoz::Profile.load(GvlCoz.mode_output).targets.any? }
      [recording.ranking.map(&:target), findings.targets]
    RUBY

    [replayed, live].each do |targets|
      refute_empty targets.grep(/app\.rb:2|App\.work/)
      assert_empty targets.grep(/slow/i)
    end
  end

  def test_a_recording_with_no_point_or_few_visits_names_the_cause
    assert_match(/progress point/, assert_raises(GvlCoz::Error) { GvlCoz.record { nil }.what_if(threads: 2) }.message)
    prediction = made_up(units: 3).what_if(threads: 2)

    assert_equal :inconclusive, prediction.verdict
    assert_match(/longer|as long|more/, prediction.reason)
  end

  def test_a_rare_point_does_not_silence_a_frequent_one_in_a_replay
    rare = MadeUpRecording.new(pid: 2).names("points", "rare").event(0, 1, :acquired).event(9, 1, :progress, 1)
    recording = GvlCoz::Recording.load(write("two.gvlrec", MadeUpService.new.to_s + rare.to_s))

    assert_equal(%i[helps inconclusive], %w[job rare].map { recording.what_if(threads: 2, point: _1).verdict })
  end

  def test_the_same_program_twice_gives_intervals_that_overlap
    live = [1, 2].map { |seed| MadeUpProfile.new({ "region:db" => 0.25 }, seed:).profile.predict("region:db") }
    replayed = [200, 300].map { |units| made_up(units:, jitter: 0.5).what_if(speedup: { "region:db" => 0.5 }) }

    [live, replayed].each do |twice|
      estimates = twice.map(&:throughput)

      refute_equal(*estimates.map(&:change))
      assert_operator estimates.map(&:low).max, :<, estimates.map(&:high).min
    end
  end

  private

  def made_up(**) = GvlCoz::Recording.load(write("made_up.gvlrec", MadeUpService.new(**).to_s))
end
