# frozen_string_literal: true

require "test_helper"

# One experiment is held open by hand, so that a thread is certain to be in a long delay.
# Lane: sleeping
class DelaysTest < GvlCozTest
  PROMPT = 0.5

  def setup
    NATIVE.begin_profile
    NATIVE.become_controller
    NATIVE.switch(nil, 0.9, true, 30.0)
  end

  def teardown
    NATIVE.end_profile
    super
  end

  # Without this, a queue between them would get no time to settle.
  def test_wakeups_count_whichever_side_of_a_queue_makes_the_marks
    %i[producer consumer].each do |marked|
      NATIVE.switch(nil, 0.0, true, 30.0)
      queue = Thread::SizedQueue.new(1)
      stage = lambda { |name, nap|
        20.times do
          yield_turn(queue, name, nap).then do
            NATIVE.progress(:job) if name == marked
          end
        end
      }
      NATIVE.open_window
      [background { stage.call(:producer, 0) }, background { stage.call(:consumer, 0.002) }].each(&:join)

      assert_operator NATIVE.read_window["wakeups"], :>=, 10
    end
  end

  def yield_turn(queue, name, nap) = (name == :producer ? queue << 1 : queue.pop) && sleep(nap)

  # At a tenth of real speed, its 0.2 s nap earns a delay of 1.8 s.
  def delayed_thread(marked: true)
    thread = background do
      NATIVE.progress(:job) if marked
      sleep 0.2
      :finished
    rescue IOError => e
      e
    end
    sleep 0.3

    assert_predicate thread, :alive?
    thread
  end

  def test_raise_ends_a_delay
    thread = delayed_thread.tap { |each| each.raise(IOError) }

    assert_kind_of IOError, thread.join(PROMPT)&.value
  end

  def test_kill_ends_a_delay
    assert_nil delayed_thread.kill.join(PROMPT).value
  end

  def test_the_end_of_the_profile_ends_a_delay
    thread = delayed_thread

    assert_nil thread.join(PROMPT)
    NATIVE.end_profile

    assert_equal :finished, thread.join(PROMPT)&.value
  end

  def test_a_thread_without_marks_is_soon_forgiven
    assert_equal :finished, delayed_thread(marked: false).join(PROMPT)&.value
  end

  def test_an_abandoned_experiment_ends_by_itself_and_is_discarded
    NATIVE.switch(nil, 0.9, true, 0.5)

    assert_equal :finished, delayed_thread.join(PROMPT)&.value
    assert NATIVE.read_window.fetch("capped")
  end

  def test_a_signal_ends_a_delay_of_the_main_thread
    assert_operator in_own_process(<<~RUBY), :<, 0.3 + PROMPT
      native = GvlCoz.const_get(:Native)
      native.begin_profile
      native.switch(nil, 0.9, true, 30.0)
      began = now
      trap("USR1") { throw :signalled }
      spawn("sleep 0.3; kill -USR1 \#{Process.pid}")
      native.progress(:job)
      catch(:signalled) { sleep 0.2; sleep }
      now - began
    RUBY
  end
end
