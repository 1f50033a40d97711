# frozen_string_literal: true

require "test_helper"
require "gvl_coz/cli"

class UnitAllocationsTest < GvlCozTest
  OBJECTS = { "small" => 2000, "large" => 20_000 }.freeze

  def test_units_that_take_turns_each_count_their_own_objects
    recording = GvlCoz.record do
      threads = OBJECTS.map do |label, objects|
        Thread.new { 20.times { GvlCoz.latency("job", label:) { 4.times { allocate(objects / 4) } } } }
      end
      threads.each(&:join)
    end
    costs = GvlCoz.const_get(:Diff)::RecordedCosts.new(recording.tracks, "job", nil).by_label

    OBJECTS.each do |label, objects|
      assert_in_delta objects, costs.fetch(label).mean(:allocations).value, 1000
      assert_in_delta 4, costs.fetch(label).mean(:releases).value, 0.5
    end
  end

  def allocate(objects)
    objects.times { Object.new }
    sleep 0.0005
  end
end
