# frozen_string_literal: true

require "test_helper"
require "gvl_coz/support/process_facts"

class ControlTest < GvlCozTest
  APP = <<~RUBY
    GvlCoz::Middleware.new(nil, control: true, output: "out")
    child = fork { puts "ready"; $stdout.flush; sleep }
    trap("TERM") { Process.kill(:TERM, child); Process.wait(child); exit }
    sleep
  RUBY

  def ctl(*arguments) = gvl_coz("ctl", *arguments, "--dir", "out")
  def modes(*arguments) = JSON.parse(ctl(*arguments, "--json").out).fetch("processes").map { |each| each["mode"] }

  def with_app
    execute(*ruby_command("-rgvl_coz"), "-e", APP) do |pid, output|
      output.gets
      yield pid
      Process.kill(:TERM, pid)
    end
  end

  def test_it_switches_every_process_and_only_their_user_can_reach_them
    with_app do
      assert_equal [%w[measure measure], %w[record record]], [modes("measure"), modes("record", "--duration", "60")]
      assert_match(%r{record .*When it is over: gvl_coz whatif out/.*\.gvlrec}m, ctl("status").out)
      assert_equal %w[measure measure], modes("experiment", "--duration", "0.2", "--wait")
      FileUtils.mkdir_p("#{folder}/out/.segments")
      write("out/.segments/lost", "7\n")

      assert_match(/continuous .*continuous .*Segments: 0 kept .* 7 deleted before/m, ctl("continuous").out)
      modes = Dir.glob("out/control-*{,/*}", base: folder).map { File.stat("#{folder}/#{_1}").mode }

      assert_equal [0], modes.map { _1 & 0o77 }.uniq
    end
    with_app { assert_equal %w[off off], modes("status") }
  end

  def test_orders_do_not_mix_since_their_senders_take_turns
    with_app do
      File.open(Dir["#{folder}/out/control-*"].first) do |other_sender|
        other_sender.flock(File::LOCK_EX)
        sender = background { modes("measure") }

        assert_nil sender.join(0.7)
        other_sender.flock(File::LOCK_UN)

        assert_equal %w[measure measure], sender.value
      end
    end
  end

  def test_the_killed_are_not_waited_for
    execute(*ruby_command("-rgvl_coz"), "-e", APP) { |pid, output| output.gets && Process.kill(:KILL, -pid) }
    wait_until { ctl("status").err.include?("no app") }

    assert_empty Dir.glob("out/*/*.pipe", base: folder)
  end

  def test_a_folder_that_others_can_reach_is_refused_and_the_app_goes_on
    FileUtils.mkdir_p(File.join(folder, "out", "control-#{GvlCoz.const_get(:ProcessFacts).host}"), mode: 0o777)
    result = succeed(*ruby_command("-rgvl_coz"), "-e", 'GvlCoz::Middleware.new(nil, control: true, output: "out")')

    assert_match(/permissions 700/, result.err)
  end

  def test_mistakes_are_named
    assert_equal 1, ctl("status").tap { |result| assert_match(/control = true/, result.err) }.status.exitstatus
    [%w[start], %w[off --duration 5], %w[experiment --duration 99999], %w[experiment --target nope]].each do |usage|
      assert_equal 2, ctl(*usage).status.exitstatus
    end
  end
end
