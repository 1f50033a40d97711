# frozen_string_literal: true

require_relative "made_up_recording"

# Four threads that keep the GVL full. Each unit runs for 2 ms and releases the GVL for 10 µs, so it then waits 6 ms.
class MadeUpClient
  THREADS = 4
  TURN = 2_000_000
  QUIET = 1
  SENT = 2

  # One release in seven has this `look`. `replies` are the times that those took, over and over, in seconds.
  # `own` and `asleep` are the µs of each turn that were the recorder's, and that the holder slept.
  def initialize(look: 0, replies: [], own: 0, asleep: 0, turns: 800)
    @events = []
    @replies = replies.cycle
    turns.times { |turn| add_turn(turn, (turn % 7).zero? ? look : 0, own, asleep) }
  end

  def recording
    made_up = MadeUpRecording.new.names("points", "job").chain(["App#run", "/app/app.rb"], ["Driver#query"])
    @events.sort_by.with_index { |event, place| [event.first, place] }.each { |event| made_up.event(*event) }
    made_up
  end

  private

  def add_turn(turn, look, own, asleep)
    thread = 1 + (turn % THREADS)
    at = turn * TURN
    released = at + TURN - (own * 1000)
    @events << [at, thread, :acquired]
    @events << [at, thread, :unit_end, turn + 1 - THREADS, 1] if turn >= THREADS
    @events << [at, thread, :unit_begin, turn + 1, 1]
    @events << [released, thread, :released, 2, 0, own, asleep, 1]
    @events << [at + TURN + 10_000, thread, :wants, 0, 0, 0, 0, look]
    @events << [at + (THREADS * TURN) + 1, thread, :reply, (@replies.next * 1e9).round] if look == SENT && @replies.any?
  end
end
