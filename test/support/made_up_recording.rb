# frozen_string_literal: true

require "json"
require_relative "chunks"

# One process's part of a recording, written from docs/formats.md and not by the recorder.
class MadeUpRecording
  TYPES = %i[state thread_start thread_exit wants acquired released sample gc_enter gc_exit region_enter region_leave
             idle_enter idle_leave unit_begin unit_label unit_end progress reply pool offer slept].freeze

  def initialize(pid: 1, monotonic: 0, wall: 0, clock: "boot", **more)
    @stream = [pid, monotonic].hash.abs
    @header = { type: "header", format: "gvl_coz.recording", version: 1, ruby: "3.4.8", timeslice: 0.1, cores: 4, pid:,
                host: clock, program: "app.rb", monotonic_ns: monotonic, wall_ns: wall, clock:, from: monotonic,
                folders: { root: "/app/", ours: "/gem", foreign: [] }, **more }
    @events = [0, 0, monotonic].pack("Q<3")
    @time = 0
    @notes = []
    @ending = { type: "end", dropped: 0 }
  end

  # `time` is nanoseconds since its start, and never goes back.
  def event(time, thread, type, *fields)
    body = [(time - @time) * 2, thread, *fields].map { |value| varint(value) }.join
    @events << [TYPES.index(type) + 1, body.bytesize].pack("CC") << body
    @time = time
    self
  end

  def ending(**fields) = tap { @ending.merge!(fields) }
  def names(kind, *names) = tap { @notes << { type: "names", kind:, first: 0, names: } }

  # Stack N + 1 is frame N called from stack N. A frame is a name, or with a path for Ruby code.
  def chain(*frames)
    tree(frames.map { |name, path| [name, path, path && 1, false] }, frames.each_index.map { [_1, _1, _1 + 1] })
  end

  # Frames are as the format has them, and each call is a parent, a frame's number and a line.
  def tree(frames, calls)
    @notes << { type: "frames", first: 0, frames: }
    @calls = [1, *calls.flatten].pack("l<*")
    self
  end

  def to_s
    notes = [@header, *@notes, @ending].map { |note| chunk("N", JSON.generate(note)) }
    notes.insert(1, chunk("E", @events), *(chunk("C", @calls) if @calls)).join
  end

  private

  def varint(value) = value.digits(128).then { |*low, high| [*low.map { _1 + 128 }, high].pack("C*") }
  def chunk(kind, payload) = Chunks.pack(kind, @stream, payload)
end
