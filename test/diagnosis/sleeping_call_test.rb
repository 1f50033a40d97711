# frozen_string_literal: true

require "test_helper"
require "support/made_up_app"

# Naming the C call that sleeps with the GVL, from made-up recordings. test/computing has a real one.
class SleepingCallTest < GvlCozTest
  JOB = "Job#run job.rb:7"
  LIBRARY = [JOB, "Lite::Database#execute /gems/lite-1.0/lib/lite.rb:20"].freeze
  WAIT = [:wait, 1, "Job#run job.rb:9", "IO#read"].freeze

  def sleeper(*steps)
    made_up = MadeUpApp.new(seconds: 2).threads(4, { nil => [*steps, WAIT] })
    cause = GvlCoz::Recording.load(write("app.gvlrec", made_up.to_s)).causes.find { _1.kind == :holder_asleep }
    [cause.name, cause.where]
  end

  def test_it_is_the_c_method_that_samples_saw_under_that_line
    assert_equal ["Lite::Statement#step", "job.rb:7"],
                 sleeper([:run, 1, *LIBRARY, "Array#each"], [:run, 0.5, *LIBRARY, "Lite::Statement#step"],
                         [:run, 0.1, *LIBRARY, "Lite::Statement#reset!"], [:asleep, 5, *LIBRARY],
                         [:run, 1, "Job#run job.rb:8", "Zlib.deflate"])
  end

  def test_a_c_method_that_raises_is_still_on_the_stack
    raising = [*LIBRARY, "Lite::Statement#step", "Exception.new", "Lite::BusyError#initialize"]

    assert_equal ["Lite::Statement#step", "job.rb:7"], sleeper([:asleep, 5, *raising])
  end

  def test_without_samples_it_is_the_innermost_method_of_a_library_or_has_no_name
    assert_equal ["Lite::Database#execute", "job.rb:7"], sleeper([:asleep, 5, *LIBRARY])
    assert_equal [nil, "job.rb:7"], sleeper([:run, 1, JOB, "Integer#to_s"], [:asleep, 5, JOB])
  end

  def test_the_line_with_the_most_sleep_is_chosen
    other = [JOB, LIBRARY.last.sub(":20", ":30")]
    _name, where = sleeper([:asleep, 5, "Job#run job.rb:3"], [:asleep, 4, *LIBRARY], [:asleep, 4, *other])

    assert_equal "job.rb:7", where
  end

  def test_a_sleep_with_no_stack_or_one_that_a_damaged_file_lacks_has_no_place
    assert_equal [nil, nil], sleeper([:asleep, 5])
    assert_equal [nil, nil], sleeper([:asleep, 5, 2**31])
  end

  def test_a_c_method_that_has_called_back_into_ruby_is_named_and_not_the_callback
    assert_equal ["Lite::Statement#step", "job.rb:7"],
                 sleeper([:asleep, 5, *LIBRARY, "Lite::Statement#step", "Lite.note /gems/lite-1.0/lib/lite.rb:3"])
  end
end
