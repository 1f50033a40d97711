# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"

# Past its budget the recorder guesses stacks, and must not take one caller for another.
class StackBudgetTest < GvlCozTest
  ROUNDS = 2000
  CALLERS = %w[first_caller second_caller].freeze

  def setup = @file = File.open(__FILE__)
  def teardown = @file.close

  def library(depth, &) = depth.zero? ? yield : library(depth - 1, &)
  def query(releases) = library(100) { releases.times { @file.pread(1, 0) } }
  def first_caller(releases = 1) = query(releases)
  def second_caller(releases = 1) = query(releases)

  def record(**, &)
    path = File.join(folder, "stacks.gvlrec")
    @recording = GvlCoz.record(output: path, **, &)
    @track = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { |reader| reader.read_file(path) }.tracks.first
  end

  def guessed = @track.ending.fetch("stacks").fetch("guessed")

  def releases_by_caller
    stacks = Hash.new(0)
    @track.timeline.each_span(@track.start, @track.finish) { |*span| stacks[span[6]] += 1 if span[1] == 3 }
    CALLERS.map do |name|
      stacks.sum { |stack, count| @track.stacks.backtrace(stack).any? { _1.first&.end_with?(name) } ? count : 0 }
    end
  end

  def unit(label, name) = GvlCoz.latency("job", label:) { send(name) }

  def test_callers_that_take_turns_keep_their_own_releases
    [1, 3].each do |releases|
      record { ROUNDS.times { first_caller(releases) && second_caller(releases) } }

      assert_equal [ROUNDS * releases] * 2, releases_by_caller
    end
  end

  def test_a_rare_label_is_not_taken_for_a_common_one
    record { ROUNDS.times { |round| round % 500 == 499 ? labelled("rare", 1) : labelled("common", 0) } }

    assert_equal [ROUNDS - 4, 4], releases_by_caller
    assert_operator guessed, :>, ROUNDS / 4
    assert_empty @recording.warnings.map(&:code) & ["stacks_misguessed"]
  end

  # The first release keeps the second from looking like a part of the last unit's call.
  def labelled(label, index)
    @file.pread(1, 0)
    unit(label, CALLERS.fetch(index))
  end

  def test_all_stacks_are_read_if_that_is_asked_for
    record(stacks: :all) { first_caller(ROUNDS) }

    assert_equal [0, [ROUNDS, 0]], [guessed, releases_by_caller]
    record { first_caller(ROUNDS) }

    assert_equal [true, [ROUNDS, 0]], [guessed > ROUNDS / 4, releases_by_caller]
  end

  def test_the_environment_can_ask_for_all_stacks
    ENV["GVL_COZ_ALL_STACKS"] = "1"
    record { first_caller(ROUNDS) }

    assert_equal 0, guessed
  ensure
    ENV.delete("GVL_COZ_ALL_STACKS")
  end

  def test_shallow_stacks_are_always_read
    record { Thread.new { library(12) { (10 * ROUNDS).times { @file.pread(1, 0) } } }.join }

    assert_equal 0, guessed
  end

  def test_sleeps_in_ruby_are_always_read
    record { library(400) { 500.times { sleep 0 } } }

    assert_equal 0, guessed
  end

  def test_it_warns_if_guesses_are_often_wrong
    record do
      first_caller(ROUNDS)
      20.times { |label| [*[0] * 12, *[1] * 150].each { |index| labelled(label.to_s, index) } }
    end

    assert_includes @recording.warnings.map(&:code), "stacks_misguessed"
  end
end
