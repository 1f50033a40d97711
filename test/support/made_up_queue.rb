# frozen_string_literal: true

require_relative "made_up_recording"

# A recording of one worker whose units either compute or wait, for a time that is fixed or exponential.
class MadeUpQueue
  UNITS = 2000

  # Arrivals at `rate` a second, as seconds: at random, and faster by `swing` in one second of every four.
  def self.random(rate, swing: 1, count: UNITS)
    chance = Random.new(2)
    times = Enumerator.produce(0.0) { |time| time - (Math.log(1 - chance.rand) / (rate * 4 * swing / (swing + 3))) }
    times.lazy.select { |time| time % 4 < 1 || chance.rand * swing < 1 }.first(count)
  end

  # With no `arrivals` there is always another unit. `server` is a method in the worker's stacks.
  def initialize(mean: 0.01, exponential: true, computes: false, arrivals: nil, stamped: true, server: nil, ending: {},
                 units: arrivals&.size || UNITS, point: "request", **header)
    @recording = MadeUpRecording.new(**header).ending(**ending).names("points", point)
    @recording.chain([server, "/gems/server.rb"]) if server
    @computes = computes
    @now = 0
    lengths(mean, exponential, units).each_with_index do |length, number|
      arrival = arrivals && (arrivals.fetch(number) * 1e9).round
      idle_until(arrival) if arrival&.>(@now)
      unit(number + 1, (length * 1e9).round, arrival && stamped ? @now - arrival + 1 : 0)
    end
  end

  def to_s = @recording.to_s

  private

  # One from each equally likely slice, so that the few stand for the whole distribution.
  def lengths(mean, exponential, units)
    Array.new(units) { exponential ? -mean * Math.log(1 - ((_1 + 0.5) / units)) : mean }.shuffle(random: Random.new(1))
  end

  def add(...) = @recording.event(@now, 1, ...)

  def away_until(time)
    add(:released)
    @now = time
    %i[wants acquired].each { |type| add(type) }
  end

  def idle_until(time)
    add(:idle_enter)
    away_until(time)
    add(:idle_leave)
  end

  def unit(serial, length, queued)
    add(:unit_begin, serial, 1)
    @computes ? @now += length : away_until(@now + length)
    add(:unit_end, serial, 1, 0, 0, queued)
  end
end
