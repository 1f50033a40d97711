# frozen_string_literal: true

require "test_helper"

# A running profile's analysis happens in another process, which the program cannot notice.
class AnalystClientTest < GvlCozTest
  # It works until the profile has had its first answer, or has given up on one.
  PROGRAM = <<~RUBY
    def slow = sleep(0.002)
    def quick = sleep(0.001)
    def answered? = File.exist?("out.jsonl") && File.read("out.jsonl").match?(/"type":"replay"|analysis_unavailable/)
    def experimented? = File.read("out.jsonl").match?(/"kind":"(target|screen)"/)
    def work = (50.times { GvlCoz.latency(:job) { slow && quick } } until answered? && experimented?)
  RUBY

  def setup
    skip "the helper process needs Linux" unless RUBY_PLATFORM.include?("linux")
    write("app.rb", PROGRAM)
    Dir.mkdir(File.join(folder, "temporary"))
  end

  def environment = { "TMPDIR" => File.join(folder, "temporary"), "APP_SECRET" => "hidden" }
  def profile = GvlCoz::Profile.load(File.join(folder, "out.jsonl"))
  def left_behind = Dir.children(File.join(folder, "temporary"))

  def in_app(code) = in_own_process("require './app'\n#{code}", env: environment)

  def test_a_helper_answers_and_the_program_loads_no_analysis_and_sees_no_child
    signals, children, loaded = in_app(<<~RUBY)
      signals = 0
      trap("CHLD") { signals += 1 }
      children = []
      watcher = Thread.new { loop { children.concat(Process.waitall) && sleep(0.005) } }
      GvlCoz.profile(output: "out.jsonl", replay: true) { work }
      [signals, children, $LOADED_FEATURES.filter_map { _1[%r{/lib/gvl_coz/([a-z]+)/}, 1] }.uniq]
    RUBY

    assert_equal [0, [], []], [signals, children, left_behind]
    assert_empty loaded & %w[analysis replay exports reports diff analyst cli]
    assert_includes profile.replayed_predictions.map(&:target), "method:Object#slow"
    refute_includes codes(profile), "analysis_unavailable"
  end

  def test_a_helper_has_none_of_the_programs_descriptors_or_secrets_and_runs_at_low_priority
    script = write("spy", "#!/bin/sh\nexec >'#{folder}/seen'\nnice\nenv\nls -l /proc/$$/fd\n")
    File.chmod(0o700, script)
    own_niceness = in_app(<<~RUBY)
      File.open("app.rb").close_on_exec = false
      RbConfig.define_singleton_method(:ruby) { File.expand_path("spy") }
      GvlCoz.profile(output: "out.jsonl") { work }
      Process.getpriority(Process::PRIO_PROCESS, 0)
    RUBY
    seen = File.read(File.join(folder, "seen"))

    assert_equal [own_niceness + 10, 19].min, seen.to_i
    assert_match(%r{0 -> /dev/null}, seen)
    refute_match(/APP_SECRET|app\.rb|out\.jsonl|pipe:|anon_inode/, seen)
  end

  def test_without_a_helper_experiments_go_on_with_the_heaviest_methods
    in_app(<<~RUBY)
      RbConfig.define_singleton_method(:ruby) { "/no/such/ruby" }
      GvlCoz.profile(output: "out.jsonl", replay: true) { work } && nil
    RUBY

    assert_includes codes(profile), "analysis_unavailable"
    assert_includes profile.targets, "method:Object#slow"
    assert_empty left_behind
  end

  def test_under_the_command_no_helper_is_needed
    code = 'RbConfig.define_singleton_method(:ruby) { "/no/such/ruby" }; require "./app"; work'
    result = gvl_coz("run", "-o", "out.jsonl", "--", RbConfig.ruby, "-e", code, env: environment)

    assert_predicate result.status, :success?, result
    assert_includes profile.replayed_predictions.map(&:target), "method:Object#slow"
    assert_empty left_behind
  end
end
