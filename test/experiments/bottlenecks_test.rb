# frozen_string_literal: true

require "test_helper"
require "connection_pool"

# Five threads share one lock. A unit is 6 ms inside it and 3 ms outside.
# Lane: sleeping
class BottlenecksTest < GvlCozTest
  def test_only_the_wait_inside_a_mutex_matters
    mutex = Mutex.new
    check_bottleneck { |&inside| mutex.synchronize(&inside) }
  end

  def test_only_the_wait_inside_a_connection_pool_matters
    pool = ConnectionPool.new(size: 1, timeout: 30) { :connection }
    check_bottleneck { |&inside| pool.with(&inside) }
  end

  private

  def check_bottleneck(&exclusively)
    workers(5) do
      exclusively.call { GvlCoz.region(:inside) { sleep 0.006 } }
      GvlCoz.region(:outside) { sleep 0.003 }
      GvlCoz.progress(:job)
    end
    profile = profile_until_narrow(%w[region:inside region:outside])

    assert_in_delta 0.95, profile.predict("region:inside").throughput.change, 0.35
    assert_in_delta 0, profile.predict("region:outside").throughput.change, 0.2
  end
end
