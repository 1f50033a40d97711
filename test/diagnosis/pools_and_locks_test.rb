# frozen_string_literal: true

require "test_helper"
require "support/replaying"
require "support/reporting"

# Pools and locks as causes, and the what-ifs that cure them, in stored recordings.
class PoolsAndLocksTest < GvlCozTest
  include Replaying
  include Reporting

  def gain_of(cause) = cause.prediction.throughput.change

  # Ten threads share three places, and most of a unit is inside the pool.
  def test_a_pool_is_named_with_its_size_and_the_waits_of_those_that_it_starves
    recording = stored(:starving_pool)
    cause = recording.causes.first

    assert_equal [:pool, "ConnectionPool"], [cause.kind, cause.name]
    assert_match(/3 places for 10 threads/, cause.text)
    assert_in_delta 0.7, cause.share, 0.07
    assert_equal [gain_of(cause)] * 2, [gain(recording, pool: 10), gain(recording, pool: { cause.name => 10 })]
    assert_in_delta 1.0, gain(recording, pool: 6), 0.2
    assert_in_delta(-2 / 3.0, gain(recording, pool: 1), 0.05)
  end

  # Six threads each spend 2 ms under one lock in every 6, so the lock allows one unit in 2 ms.
  def test_a_lock_is_named_for_its_method_and_can_be_removed_by_name_or_by_line
    %i[mutex locked_by_hand].each do |name|
      recording = stored(name)
      cause = recording.causes.first

      assert_equal [:lock, "Programs::Bottlenecks##{name}"], [cause.kind, cause.name]
      assert_equal([gain_of(cause)] * 2, [cause.name, cause.where].map { gain(recording, unlock: _1) })
      assert_in_delta cause.share / (1 - cause.share), gain_of(cause), 0.2
    end
  end

  def test_the_command_takes_a_pool_with_or_without_its_name
    path = File.join(FIXTURES, "recordings/connection_pool.gvlrec.gz")
    asked = %w[4 ConnectionPool=4].map { |pool| json("whatif", "--pool", pool, path)["predictions"].first }

    assert_equal([4, { "ConnectionPool" => 4 }], asked.map { _1["pool"] })
    assert_in_delta 1.0, asked.map { _1.dig("throughput", "change") }.uniq.sum, 0.2
    assert_equal([2, 2], %w[many a=].map { command("whatif", "--pool", _1, path).status })
  end

  def test_a_name_that_the_recording_lacks_is_refused_with_those_that_it_has
    recording = stored(:starving_pool)

    assert_match(/no pool called Mailers. It has ConnectionPool at programs.rb:\d+/,
                 assert_raises(ArgumentError) { recording.what_if(pool: { "Mailers" => 4 }) }.message)
    assert_match(/shows no lock/, assert_raises(ArgumentError) { recording.what_if(unlock: "Metrics") }.message)
    assert_raises(ArgumentError) { recording.what_if(pool: 0) }
  end

  def test_a_thread_that_kills_a_pools_waiters_has_no_place_in_it
    recording = stored(:killed_in_a_queue)

    assert_match(/has 2 places for 8 threads/, recording.causes.first.text)
    assert_in_delta 0.5, gain(recording, pool: 3), 0.15
  end

  def test_several_small_pools_are_also_enlarged_together
    path = File.join(FIXTURES, "recordings/two_pools.gvlrec.gz")
    both, one = json("whatif", path)["recommendations"].select { _1["kind"] == "pool" }

    assert_match(/\AEnlarge the pools at \S+ and \S+ to 10/, both["text"])
    assert_operator both.dig("prediction", "throughput", "change"), :>, 0.8
    assert_operator one.dig("prediction", "throughput", "change"), :<, 0.5
  end
end
