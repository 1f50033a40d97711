# frozen_string_literal: true

require "test_helper"
require "gvl_coz/formats/recording/reader"

# The recorder reuses a stack within one call of a driver, and must not take two quick calls for one.
class StackRepeatsTest < GvlCozTest
  ROUNDS = 2000

  def library(depth, &) = depth.zero? ? yield : library(depth - 1, &)
  def query(file, releases) = library(30) { releases.times { file.pread(1, 0) } }
  def first_caller(file, releases) = query(file, releases)
  def second_caller(file, releases) = query(file, releases)

  def releases_by_caller(releases)
    path = File.join(folder, "stacks.gvlrec")
    File.open(__FILE__) do |file|
      GvlCoz.record(output: path) { ROUNDS.times { first_caller(file, releases) && second_caller(file, releases) } }
    end
    track = GvlCoz.const_get(:RecordingFile)::Reader.new.tap { |reader| reader.read_file(path) }.tracks.first
    count_callers(track)
  end

  def count_callers(track)
    stacks = Hash.new(0)
    track.timeline.each_span(track.start, track.finish) { |*span| stacks[span[6]] += 1 if span[1] == 3 }
    %w[first_caller second_caller].map do |name|
      stacks.sum { |stack, count| track.stacks.backtrace(stack).any? { _1.first&.end_with?(name) } ? count : 0 }
    end
  end

  def test_each_caller_keeps_its_own_releases
    [1, 3].each do |releases|
      releases_by_caller(releases).each { |count| assert_in_delta ROUNDS * releases, count, ROUNDS / 50 }
    end
  end
end
