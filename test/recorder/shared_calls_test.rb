# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"

# Forked children write each call once for all of them.
class SharedCallsTest < GvlCozTest
  CHILDREN = 40
  DEPTH = 200

  # The first child is killed before it has written anything, so its siblings cannot count on it.
  PROGRAM = <<~RUBY.freeze
    #{DEPTH}.times { |level| eval("def a_method_at_level_\#{level}(&) = a_method_at_level_\#{level + 1}(&)") }
    def a_method_at_level_#{DEPTH} = yield
    def odd_job = sleep(0.001)
    def even_job = sleep(0.001)
    (0..#{CHILDREN}).each do |number|
      Process.wait(fork do
        a_method_at_level_0 { GvlCoz.latency(:job) { number.odd? ? odd_job : even_job } }
        number.zero? ? Process.kill(:KILL, $$) : exit!(0)
      end)
    end
  RUBY

  def backtraces_in_jobs(path)
    tracks = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { _1.read_file(path) }.tracks
    tracks.flat_map do |track|
      stacks = []
      track.timeline.each_span(track.start, track.finish) { |*span| stacks << span[6] }
      stacks.compact.map { track.stacks.backtrace(_1).map(&:first) }.uniq.select { _1.first == "Kernel#sleep" }
    end
  end

  def test_every_child_has_its_own_whole_stacks_in_a_small_file
    assert_predicate gvl_coz("record", "-o", "out.gvlrec", "--", RbConfig.ruby, write("jobs.rb", PROGRAM)).status,
                     :success?
    path = File.join(folder, "out.gvlrec")
    whole = backtraces_in_jobs(path).select { |names| names.grep(/a_method_at_level/).uniq.size == DEPTH + 1 }

    assert_equal({ "Object#odd_job" => CHILDREN / 2, "Object#even_job" => CHILDREN / 2 }, whole.map { _1[1] }.tally)
    assert_operator File.size(path), :<, CHILDREN * 4096
  end
end
