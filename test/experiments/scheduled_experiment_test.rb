# frozen_string_literal: true

require "test_helper"
require "gvl_coz/experiments/worker"

# What a leader tells the other processes of its group.
class ScheduledExperimentTest < GvlCozTest
  EXPERIMENTS = GvlCoz.const_get(:Experiments)

  def bytes
    plan = EXPERIMENTS::Plan.new(:target, "region:é", 0.25)
    EXPERIMENTS::ScheduledExperiment.new("0123456789abcdef", 7, 3, plan, 1.5..2.5).encode
  end

  def test_every_field_reaches_the_other_processes
    read = EXPERIMENTS::ScheduledExperiment.decode("#{bytes}left from a longer one".b)

    assert_equal ["0123456789abcdef", 7, 3, 1.5, 2.5],
                 [read.crew, read.number, read.round, read.opens_at, read.closes_at]
    assert_equal [:target, "region:é", 0.25], [read.plan.kind, read.plan.target, read.plan.speedup]
  end

  def test_one_that_is_half_written_is_not_read
    assert_nil EXPERIMENTS::ScheduledExperiment.decode(bytes.byteslice(0..-3))
  end
end
