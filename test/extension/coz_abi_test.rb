# frozen_string_literal: true

require "test_helper"
require "support/foreign_extension"

# Coz's ABI, as another gem's extension uses it.
# Lane: sleeping
class CozAbiTest < GvlCozTest
  include ForeignExtension

  # Two threads pass a turn back and forth through pipes, which would otherwise look like outside waits.
  def test_cozs_blocking_calls_name_the_waker
    assert_in_delta 0.9, foreign(<<~RUBY), 0.3
      require "io/nonblock"
      (there, to_there), (back, to_back) = Array.new(2) { IO.pipe.each { _1.nonblock = false } }
      workers(1) { Foreign.await_byte(there.fileno); GvlCoz.region(:db) { sleep 0.008 }; to_back.syswrite(".") }
      workers(1) { to_there.syswrite("."); Foreign.await_byte(back.fileno); GvlCoz.progress(:job) }
      profile_until_narrow(["region:db"], reach: 0.08).predict("region:db").throughput.change
    RUBY
  end

  def test_cozs_points_are_counted
    need("coz.h", File.read("#{BUILD}/Makefile").include?("HAVE_COZ_H"))
    done, request = foreign(<<~RUBY)
      workers(4) { Foreign.with_coz_points { GvlCoz.region(:db) { sleep 0.016 } }; sleep 0.004 }
      profile = profile_until_narrow(["region:db"], reach: 0.05)
      %w[done request].map { |point| profile.predict("region:db", point:).to_h }
    RUBY

    assert_in_delta 0.66, done.dig("throughput", "change"), 0.2
    assert_includes 0.014..0.0195, request.dig("latency", "mean", "baseline")
    assert_in_delta(-0.5, request.dig("latency", "mean", "change"), 0.15)
    assert_nil request.dig("latency", "p95", "baseline")
  end
end
