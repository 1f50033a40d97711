# frozen_string_literal: true

require_relative "made_up_recording"

# A recording of one worker. Each unit renders for 2 ms and then waits 8 ms for its database.
class MadeUpService
  # `period`: units arrive this often on average, `burst` at a time. `stolen`: a wait that nothing explains.
  # `stall`: the part of each render in which the thread did not run, and 1 if it slept then. The rest is the header's.
  def initialize(units: 200, period: nil, burst: 1, stamped: true, locked: false, stolen: 0, jitter: 0, stall: [0, 0],
                 ending: {}, **header)
    @recording = MadeUpRecording.new(**header).ending(**ending).names("points", "job").names("regions", "render", "db")
    @recording.chain(["App#run", "/app/app.rb"], ["Thread::Mutex#synchronize"], ["Kernel#sleep"]) if locked
    @stack = locked ? 3 : 0
    @random = Random.new(1)
    @jitter = jitter
    @stall = [(stall.first * 2000).round, stall.last]
    @now = 0
    units.times do |number|
      arrival = period && (number / burst * burst * period * 1e9).round
      idle_until(arrival) if arrival&.>(@now)
      unit(number + 1, stamped && arrival ? @now - arrival + 1 : 0, stolen)
    end
  end

  # As if the program had run so many methods.
  def with_methods(count)
    @recording.chain(*Array.new(count) { |number| ["App#step#{number}", "/app/app.rb"] })
    self
  end

  def to_s = @recording.to_s

  private

  def add(...) = @recording.event(@now, 1, ...)
  def pass(seconds) = @now += (seconds * 1e9 * (1 + (@jitter * @random.rand(-1.0..1.0)))).round

  def idle_until(time)
    add(:idle_enter)
    add(:released)
    @now = time
    %i[wants acquired idle_leave].each { |type| add(type) }
  end

  def unit(serial, queued, stolen)
    add(:unit_begin, serial, 1)
    region(1) { pass(0.002) }
    region(2) do
      add(:released, @stack, 0, 0, *@stall)
      pass(0.008)
      add(:wants)
      pass(stolen)
      add(:acquired)
    end
    add(:unit_end, serial, 1, 0, 0, queued)
  end

  def region(name)
    add(:region_enter, name)
    yield
    add(:region_leave, name)
  end
end
