# frozen_string_literal: true

require "test_helper"

class MarksTest < GvlCozTest
  def use_marks
    unit = GvlCoz.begin_unit(:request)
    unit.label = "posts#show"
    unit.finish
    GvlCoz.progress("job")
    GvlCoz.latency(:request, label: :index) { 1 } + GvlCoz.region("db") { 2 } + GvlCoz.idle { 4 }
  end

  def test_requiring_the_gem_starts_nothing
    assert_equal [1, false, true], in_own_process(<<~RUBY)
      [Thread.list.size, GvlCoz.const_get(:Native).hook_installed?, GvlCoz.supported?]
    RUBY
  end

  def test_marks_return_their_blocks_value_and_allocate_nothing_when_idle
    counts = Array.new(2) do
      before = GC.stat(:total_allocated_objects)
      100.times { use_marks }
      GC.stat(:total_allocated_objects) - before
    end

    assert_equal 7, use_marks
    assert_equal 0, counts.last
  end

  def test_marks_behave_the_same_in_a_profile
    profile = GvlCoz.profile do
      assert_equal 7, use_marks
      assert_equal(:out, catch(:out) { GvlCoz.region(:db) { throw :out, :out } })
      assert_raises(IOError) { GvlCoz.latency(:request) { raise IOError } }
    end

    assert_equal [%w[request job], ["region:db"]], [profile.points, profile.targets]
  end

  def test_a_unit_counts_once_and_may_finish_on_another_thread
    GvlCoz.profile do
      unit = GvlCoz.begin_unit(:request)
      background { 2.times { unit.finish } }.join

      assert_equal({ "request" => 1 }, NATIVE.visits)
    end
  end

  def test_marks_may_outlive_their_profile
    running = GvlCoz.start_profile
    unit = GvlCoz.begin_unit(:request)
    GvlCoz.idle { GvlCoz.region(:db) { running = running.stop.then { GvlCoz.start_profile } } }
    unit.finish

    assert_empty running.stop.targets
  end

  def test_a_bad_name_is_refused_whether_or_not_a_profile_runs
    refuse = lambda {
      %i[progress latency region begin_unit].each do |mark|
        assert_raises(TypeError) do
          GvlCoz.send(mark, 1) do
            1
          end
        end
      end
    }
    refuse.call
    GvlCoz.profile(&refuse)
  end

  def test_too_many_names_give_a_warning
    profile = GvlCoz.profile { 600.times { |id| GvlCoz.latency(:request, label: "/posts/#{id}") { nil } } }

    assert_includes codes(profile), "too_many_names"
  end
end
