# frozen_string_literal: true

require "test_helper"
require "support/made_up_recording"
require "support/made_up_service"

# How the Ruby that was recorded orders the GVL's queue, and names its locks.
class RubyVersionsTest < GvlCozTest
  # One thread, whose units each run for 0.1 ms, write for 1 µs, and sleep for 0.1 ms after as long again.
  def writer(ruby)
    made_up = MadeUpRecording.new(ruby:).names("points", "job")
    200.times do |unit|
      { 0 => [:unit_begin, unit + 1, 1], 100 => [:released], 101 => [:wants], 102 => [:acquired], 200 => [:released],
        299 => [:wants], 299.5 => [:acquired], 300 => [:unit_end, unit + 1, 1] }.each do |time, event|
        made_up.event((((unit * 300) + time) * 1000).round, 1, *event)
      end
    end
    GvlCoz::Recording.load(write("#{ruby}.gvlrec", made_up.to_s))
  end

  # With the GVL full, a unit takes its 0.2 ms and a hand-over of 0.02 ms for each release that loses the GVL.
  def test_from_4_0_6_a_brief_release_keeps_the_gvl
    { "3.4.8" => 300 / 240.0, "4.0.5" => 300 / 240.0, "4.0.6" => 300 / 220.0 }.each do |ruby, times|
      assert_in_delta times - 1, writer(ruby).what_if(threads: 8).throughput.change, 0.02, ruby
    end
  end

  def test_a_newer_ruby_is_refused_by_name_only_where_its_queue_matters
    service = GvlCoz::Recording.load(write("service.gvlrec", MadeUpService.new(ruby: "4.1.0").to_s))

    assert_match(/order in which threads get the GVL.*Ruby 4\.1\.0/, writer("4.1.0").what_if(threads: 8).reason)
    assert_in_delta 1, service.what_if(threads: 2).throughput.change, 0.02
  end

  def test_a_monitor_is_a_lock_under_both_its_names
    require "gvl_coz/replay/roles"
    roles = ["Monitor", "Thread::Monitor", "App::Monitor"].map do |name|
      GvlCoz.const_get(:Replay)::Roles.of(%w[synchronize enter wait_for_cond].map { ["#{name}##{_1}"] }).bytes
    end

    assert_equal [[2, 3, 7], [2, 3, 7], [0, 0, 0]], roles
  end
end
