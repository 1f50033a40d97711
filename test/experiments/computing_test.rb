# frozen_string_literal: true

require "test_helper"

# Experiments on threads that keep a core busy. The truths come from arithmetic, with wide margins.
# Lane: alone
class ComputingTest < GvlCozTest
  def test_with_the_gvl_full_only_cpu_work_matters
    workers(8) do
      GvlCoz.region(:db) { sleep 0.003 }
      GvlCoz.region(:render) { spin_for(0.002) }
      GvlCoz.progress(:job)
    end
    profile = profile_until_narrow(%w[region:db region:render], reach: 0.12)
    db, render = %w[region:db region:render].map { |target| profile.predict(target) }

    assert_in_delta 0, db.throughput.change, 0.25
    assert_in_delta 0.95, render.throughput.change, 0.45
    assert_nil render.latency
    assert_equal %w[region:render region:db], profile.ranking.map(&:target)
    assert_operator profile.threads.sum(&:waited), :>, profile.threads.sum(&:held)
  end
end
