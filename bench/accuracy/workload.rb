# frozen_string_literal: true

require "gvl_coz"
require_relative "../support"

# A program whose parts can really be made faster. Each part is a method, with a duration that is
# drawn from half to one and a half times its mean.
class Workload
  UNMARKED = ENV["UNMARKED"] == "1"
  STEADY = ENV["STEADY"] == "1"

  def self.named(name) = subclasses_at_any_depth.find { |each| each.name.downcase == name }
  def self.subclasses_at_any_depth = subclasses.flat_map { |each| [each, *each.subclasses_at_any_depth] }

  # The latencies of the units that finish from now on are appended to this.
  attr_accessor :latencies
  attr_reader :spins_per_ms

  def initialize(spins_per_ms = nil)
    @scales = Hash.new(1.0)
    @latencies = []
    @spins_per_ms = spins_per_ms || per_millisecond(100) { |count| spin(count) }
  end

  def targets = self.class::TARGETS
  def target(part) = UNMARKED ? "method:#{method(part).owner}##{part}" : "region:#{part}"

  # Seconds for its queues to settle after a change, and for one slice of the truth.
  def settling = 0.06
  def slice = 0.4

  def really_speed_up(part, speedup)
    @scales = Hash.new(1.0).merge(part => 1 - speedup)
  end

  def stop = @stopped = true

  private

  def workers(count)
    count.times { Thread.new { yield until @stopped }.abort_on_exception = true }
  end

  def unit(&)
    began = Bench.now
    GvlCoz.latency(:unit, &)
    @latencies << (Bench.now - began)
  end

  def part(name) = UNMARKED ? send(name) : GvlCoz.region(name) { send(name) }
  def draw(milliseconds, name) = milliseconds * rand(0.5..1.5) * @scales[name]

  # A count of steps, never a deadline on the wall clock, which would absorb delays.
  def cpu(milliseconds, name = nil)
    length = draw(milliseconds, name)
    STEADY ? use_cpu_time(length) : spin((length * @spins_per_ms).round)
  end

  # Takes as long whatever the machine's speed, which shows how much of an error is the machine's noise.
  def use_cpu_time(milliseconds)
    deadline = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond) + milliseconds
    short_call while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :float_millisecond) < deadline
  end

  def io(milliseconds, name = nil) = sleep(draw(milliseconds, name) / 1000)

  # In short calls, as real programs are: Ruby's own timer throws one long loop out of YJIT.
  def spin(count) = count.times { short_call }

  def short_call
    total = 0
    total = step(total) while total < 300
  end

  def step(total) = total + 1

  def per_millisecond(count)
    rates = Array.new(60) do
      began = Bench.now
      yield count
      count / (Bench.now - began) / 1000
    end
    Bench.median(rates.drop(35))
  end
end
