# frozen_string_literal: true

require "json"
require_relative "chunks"

# A made-up recording of any length, which is quick to write because all its blocks have the same events.
# Four threads take turns. Each is sampled once in a hold, and finishes a unit in every hold.
class EndlessRecording
  THREADS = 4
  RELEASES_IN_A_BLOCK = 1000

  # Nanoseconds. A thread is blocked for one turn, and waits for two.
  TURN = 100_000

  WANTS, ACQUIRED, RELEASED, SAMPLE = *4..7
  UNIT_BEGIN = 14
  UNIT_END = 16

  def self.write(path, releases, processes: 1)
    File.open(path, "wb") { |file| (1..processes).each { |pid| new(pid).write(file, releases / processes) } }
    path
  end

  def initialize(pid)
    @pid = pid
    @events = (0...RELEASES_IN_A_BLOCK).map { |number| turn(number) }.join
  end

  def write(file, releases)
    file << note(type: "header", format: "gvl_coz.recording", version: 1, ruby: "3.4.8", timeslice: 0.1, cores: 4,
                 pid: @pid, host: "web-1", program: "app.rb", monotonic_ns: 0, wall_ns: 0, from: 0,
                 folders: { root: "/app/", ours: "/gem", foreign: [] })
    (releases / RELEASES_IN_A_BLOCK).times do |sequence|
      file << Chunks.pack("E", @pid, [sequence, 0, sequence * RELEASES_IN_A_BLOCK * TURN].pack("Q<3") + @events)
    end
    file << note(type: "names", kind: "points", first: 0, names: ["job"]) << note(type: "end", dropped: 0)
  end

  private

  def note(fields) = Chunks.pack("N", @pid, JSON.generate(fields))

  def turn(number)
    holder, waker = [number, number + 2].map { |place| (place % THREADS) + 1 }
    steps = [[0, holder, ACQUIRED], [0, waker, WANTS], [TURN / 4, holder, UNIT_BEGIN, number + 1, 1],
             [TURN / 4, holder, SAMPLE], [TURN / 4, holder, UNIT_END, number + 1, 1], [TURN / 4, holder, RELEASED]]
    steps.map { |step| event(*step) }.join
  end

  def event(after, thread, type, *fields)
    body = [after * 2, thread, *fields].flat_map { |value| varint(value) }
    [type, body.size, *body].pack("C*")
  end

  def varint(value) = value.digits(128).then { |*low, high| [*low.map { _1 + 128 }, high] }
end
