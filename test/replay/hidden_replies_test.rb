# frozen_string_literal: true

require "gvl_coz/cli"
require "test_helper"
require "support/made_up_client"

# With the GVL full, a reply arrives while its thread is queued. What fewer threads would do depends on when.
class HiddenRepliesTest < GvlCozTest
  def load(made_up) = GvlCoz::Recording.load(write("made-up.gvlrec", made_up.to_s))
  def one_thread(**) = load(MadeUpClient.new(**).recording).what_if(threads: 1)

  def test_timed_replies_stand_for_all_of_them
    assert_in_delta (2 / 5.0) - 1, one_thread(look: MadeUpClient::SENT, replies: [0.003]).throughput.change, 0.01
    assert_in_delta (2 / 4.0) - 1, one_thread(look: MadeUpClient::SENT, replies: [0.001, 0.003]).throughput.change, 0.02
  end

  def test_a_release_that_sends_nothing_or_is_never_answered_hides_nothing
    assert_in_delta 0, one_thread(look: MadeUpClient::QUIET).throughput.change, 0.01
    assert_in_delta 0, one_thread(look: MadeUpClient::SENT).throughput.change, 0.01
  end

  def test_a_quicker_service_shortens_hidden_replies_too
    recording = load(MadeUpClient.new(look: MadeUpClient::SENT, replies: [0.004]).recording)

    assert_in_delta(-0.5, recording.what_if(threads: 1, speedup: { "wait:app.rb:1" => 0.5 }).throughput.change, 0.01)
  end

  # Replies of 3 ms, of which 0.75 may have been a wait for a core where other programs share the host.
  def test_a_service_on_the_same_host_may_answer_sooner_with_fewer_threads
    alone, shared = [3.0, 2.5].map do |idle|
      made_up = MadeUpClient.new(look: MadeUpClient::SENT, replies: [0.003]).recording
      load(made_up.ending(cores: { own: 1.0, idle: })).what_if(threads: 1).throughput
    end

    assert_equal [alone.change, alone.low], [shared.change, shared.low]
    assert_operator alone.high, :<, (2 / 4.25) - 1
    assert_includes ((2 / 4.25) - 1)..-0.5, shared.high
  end

  def test_a_recording_with_no_looks_gets_bounds_and_no_thread_count
    recording = load(MadeUpClient.new.recording)
    prediction = recording.what_if(threads: 1)

    assert_equal [:inconclusive, nil], [prediction.verdict, prediction.throughput.change]
    assert_in_delta(-0.75, prediction.throughput.low, 0.02)
    assert_in_delta 0, prediction.throughput.high, 0.02
    assert_match(/could not observe when: Driver#query at app.rb:1.*between -7\d% and/, prediction.reason)
    assert_equal 4, recording.sizing.recommended
    assert_match(/Up to 3 threads, the replay cannot tell/, recording.sizing.advice)
  end

  def test_the_recorders_own_time_is_no_part_of_a_prediction
    recording = load(MadeUpClient.new(look: MadeUpClient::QUIET, own: 200).recording)

    assert_in_delta 0.98, recording.what_if(speedup: { "method:App#run" => 0.5 }, threads: 1, processes: 2)
                                   .throughput.change, 0.03
    assert_match(/held 90% of the time and was being handed over for 10% more/, whatif_text(recording))
  end

  # Two threads make the same call. It takes 4 ms alone, and seems to take none when the other wants the GVL.
  def test_the_self_check_fails_where_busy_calls_seem_quicker_than_quiet_ones
    made_up = MadeUpRecording.new.names("points", "job").chain(["App#run", "/app/app.rb"], ["Driver#query"])
    100.times { |round| add_round(made_up, round * 10_010_000, round * 2) }
    prediction = load(made_up).what_if(threads: 1)

    assert_nil prediction.throughput.change
    assert_match(/failed its self-check.*Driver#query at app.rb:1/, prediction.reason)
  end

  private

  def whatif_text(recording) = GvlCoz.const_get(:Reports)::ReplayFindings.new(recording, {}).statements.map(&:text).join

  def add_round(made_up, at, serial)
    [[0, 1, :unit_begin, serial + 1, 1], [1000, 2, :wants], [2000, 1, :released, 2], [2000, 2, :acquired],
     [2000, 2, :unit_begin, serial + 2, 1], [2010, 1, :wants, 0, 0, 0, 0, 1], [4000, 2, :released, 0, 1],
     [4000, 1, :acquired], [5000, 1, :released, 2], [5500, 2, :wants], [5500, 2, :acquired],
     [5600, 2, :unit_end, serial + 2, 1], [5600, 2, :released, 0, 1], [9000, 1, :wants], [9000, 1, :acquired],
     [10_010, 1, :unit_end, serial + 1, 1]].each { |time, *event| made_up.event(at + (time * 1000), *event) }
  end
end
