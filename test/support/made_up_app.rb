# frozen_string_literal: true

require_relative "made_up_recording"

# A recording with stacks, of threads that take turns with the GVL, first come first served.
#
# A step is what the thread does, for how many milliseconds, and its frames from the outermost in. It can :run, :gc,
# :wait or :query without the GVL, or hold it :asleep or :coreless. A frame is "Name" for C, or "Name file:line".
# A number in place of the frames is the stack itself.
class MadeUpApp
  Worker = Struct.new(:id, :point, :kinds, :ready, :steps, :unit)
  MILLISECOND = 1_000_000

  # The last fields of each one's event.
  RELEASES = { wait: [], query: [0, 1] }.freeze

  def initialize(seconds: 5, handover: 0, ending: {}, **header)
    @seconds = seconds
    @handover = handover * MILLISECOND
    @header = header
    @ending = ending
    @workers = []
    @names = { "points" => [], "labels" => [] }
    @frames = {}
    @calls = {}
    @random = Random.new(1)
  end

  # `kinds` has the steps for each label, which the threads take in turn.
  def threads(count, kinds, point: "request")
    count.times { @workers << Worker.new(@workers.size + 1, point, kinds.to_a.rotate(_1).cycle, 0, []) }
    self
  end

  def to_s
    @events = []
    @now = @serial = 0
    turn(@workers.min_by(&:ready)) while @now < @seconds * 1e9
    recording = MadeUpRecording.new(**@header).ending(**@ending).tree(@frames.keys, @calls.keys)
    @names.each { |kind, names| recording.names(kind, *names) }
    @events.sort_by.with_index { |event, place| [event.first, place] }.each { |event| recording.event(*event) }
    recording.to_s
  end

  private

  def add(worker, type, *fields) = @events << [@now, worker.id, type, *fields]
  def number(kind, name) = name ? (@names[kind] |= [name]).index(name) + 1 : 0

  def stack(frames)
    return frames.first if frames.first.is_a?(Integer)

    (@stacks ||= {})[frames] ||= frames.reduce(0) do |parent, text|
      name, file, line = text.match(/\A(.*?)(?: (\S+):(\d+))?\z/).captures
      frame = @frames[[name, file && File.expand_path(file, "/app"), file && 1, false]] ||= @frames.size
      @calls[[parent, frame, line.to_i]] ||= @calls.size + 1
    end
  end

  def turn(worker)
    @events << [worker.ready, worker.id, :wants]
    @now = worker.ready < @now ? @now + @handover : worker.ready
    add(worker, :acquired)
    @stall = [0, 0]
    nil until RELEASES.key?(step(worker))
  end

  # Returns its kind.
  def step(worker)
    next_unit(worker) if worker.steps.empty?
    kind, milliseconds, *frames = worker.steps.shift
    length = (milliseconds * MILLISECOND * @random.rand(0.8..1.2)).round
    RELEASES.key?(kind) ? release(worker, kind, length, stack(frames)) : hold(worker, kind, length, stack(frames))
    kind
  end

  def release(worker, kind, length, at)
    add(worker, :released, at, 0, 0, *@stall, *RELEASES.fetch(kind))
    worker.ready = @now + length
  end

  def hold(worker, kind, length, at)
    add(worker, :gc_enter, at) if kind == :gc
    @stall = [@stall.first + (length / 1000), kind == :asleep ? 1 : 0] if %i[asleep coreless].include?(kind)
    ticks = ((@now / MILLISECOND) + 1)..((@now + length) / MILLISECOND)
    ticks.each { |tick| @events << [tick * MILLISECOND, worker.id, :sample, at] } if kind == :run
    @now += length
    add(worker, :slept, at, ticks.size) if kind == :asleep
    add(worker, :gc_exit) if kind == :gc
  end

  def next_unit(worker)
    add(worker, :unit_end, *worker.unit) if worker.unit
    label, steps = worker.kinds.next
    worker.steps = steps.dup
    worker.unit = [@serial += 1, number("points", worker.point), number("labels", label)]
    add(worker, :unit_begin, *worker.unit.first(2))
    add(worker, :unit_label, @serial, worker.unit.last) if label
  end
end
