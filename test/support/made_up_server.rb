# frozen_string_literal: true

require "json"
require "gvl_coz"

# A recording of workers that take turns with the GVL, first come first served, in blocks as the recorder writes them.
# A unit renders for about `render` seconds, and waits about `query` for its database, `queries` times over.
class MadeUpServer
  TYPES = { wants: 4, acquired: 5, released: 6, region_enter: 10, region_leave: 11, unit_begin: 14, unit_label: 15,
            unit_end: 16 }.freeze
  Worker = Struct.new(:id, :ready, :step, :serial, :label)

  def initialize(point: "request", labels: %w[posts#show posts#index], regions: %w[render db], seconds: 3, threads: 4,
                 queries: 1, render: 0.004, query: 0.006, block: 12_000, spare_labels: 0)
    @names = { points: [point], labels:, regions: }
    @plan = { queries:, render:, query:, labels: labels.size + spare_labels }
    @threads = threads
    @random = Random.new(1)
    @events = []
    @free = @serial = 0
    workers = Array.new(threads) { |index| Worker.new(index + 1, 0, 0) }
    turn(workers.min_by(&:ready)) while @free < seconds * 1e9
    @blocks = @events.each_slice(block).with_index.map { |events, index| encode(events, index) }
  end

  def to_s(pid: 1, host: "web-1", names: Array.new(@threads) { "worker #{_1 + 1}" })
    header = { type: "header", format: "gvl_coz.recording", version: 1, ruby: "3.4.8", timeslice: 0.1, cores: 4, pid:,
               host:, program: "app.rb", monotonic_ns: 0, wall_ns: 18 * (10**17), from: 0,
               folders: { root: "/app/", ours: "/gem", foreign: [] } }
    notes = [header, *@names.map { |kind, own| { type: "names", kind:, first: 0, names: own } },
             { type: "threads", threads: names.map.with_index(1) { |name, id| [id, name, false, 0, id] } },
             { type: "end", dropped: 0, allocations: { size40: 9000, size80: 700 } }]
    chunks = notes.map { |note| ["N", JSON.generate(note)] }.insert(1, *@blocks.map { |payload| ["E", payload] })
    chunks.map { |kind, payload| chunk(pid, kind, payload) }.join
  end

  private

  def about(name) = (@plan.fetch(name) * 1e9 * @random.rand(0.5..1.5)).round
  def add(worker, type, *fields) = @events << [@free, worker.id, TYPES.fetch(type), *fields]

  # A wish for the GVL is only known to have come once its turn has, so it goes in behind the later events.
  def acquire(worker)
    place = @events.rindex { |time, *| time <= worker.ready } || -1
    @events.insert(place + 1, [worker.ready, worker.id, TYPES.fetch(:wants)])
    @free = [@free, worker.ready].max
    add(worker, :acquired)
  end

  def turn(worker)
    acquire(worker)
    add(worker, :region_leave, 2) if worker.serial
    next_unit(worker) if (worker.step % @plan.fetch(:queries)).zero?
    worker.step += 1
    add(worker, :region_enter, 1)
    @free += about(:render)
    [[:region_leave, 1], [:region_enter, 2], [:released]].each { |event| add(worker, *event) }
    worker.ready = @free + about(:query)
  end

  def next_unit(worker)
    add(worker, :unit_end, worker.serial, 1, worker.label) if worker.serial
    worker.serial = (@serial += 1)
    worker.label = [((@random.rand**2) * @plan.fetch(:labels)).floor, 512].min + 1
    add(worker, :unit_begin, worker.serial, 1)
    add(worker, :unit_label, worker.serial, worker.label)
  end

  def encode(events, sequence)
    last = events.first.first
    events.each_with_object([sequence, 0, last].pack("Q<3")) do |(time, thread, type, *fields), bytes|
      body = [(time - last) * 2, thread, *fields].flat_map { |value| varint(value) }
      last = time
      [type, body.size, *body].pack("C*", buffer: bytes)
    end
  end

  def varint(value) = value < 128 ? value : value.digits(128).then { |*low, high| low.map { _1 + 128 } << high }

  def chunk(stream, kind, payload)
    checksum = GvlCoz.const_get(:Native).checksum(payload)
    ["gvl_coz.recording", 1, kind, stream, payload.bytesize, checksum, payload].pack("a18CaQ<VVa*")
  end
end
