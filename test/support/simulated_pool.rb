# frozen_string_literal: true

require "gvl_coz/integrations/tuning/sample"

# A server's threads, GVL and database, event by event on a made-up clock. It shares no formula with the tuner.
class SimulatedPool
  Sample = GvlCoz.const_get(:Integrations)::Tuning::Sample
  TIMESLICE = 0.1

  # Mean seconds. `places` is how many the database or lock serves at once, and `thrash` how much each one in its queue
  # slows it. `rate` gives the arrivals a second at a time; without it, work is always waiting. `hogs` is the part of
  # the units that hold the GVL 50 times as long, and `rival` a thread outside the pool that always computes.
  Work = Struct.new(:held, :blocked, :places, :thrash, :rate, :hogs, :rival, keyword_init: true)

  attr_accessor :threads
  attr_reader :work

  def initialize(threads, work, seed: 1)
    @threads = threads
    @random = Random.new(seed)
    @events = []
    @for_gvl = []
    @for_database = []
    @now = @began = 0.0
    @busy = @queued = @in_database = 0
    @pace = 1.0
    self.work = work
  end

  def work=(work)
    @work = work
    take_gvl(TIMESLICE, false) { self.work = @work } if work.rival
  end

  # One second. The machine's speed wanders by a quarter.
  def tick
    @pace = (@pace + @random.rand(-0.03..0.03)).clamp(0.875, 1.125)
    @sample = Sample.new(1, 1.0, 0, 0.0, 0.0, 0.0, 0.0)
    plan_arrivals
    @began += 1
    begin_units
    @events.shift.then { |time, event| advance(time) && event.call } while @events.any? && @events[0][0] < @began
    advance(@began)
    @sample
  end

  private

  def random(mean) = -Math.log(1 - @random.rand) * mean

  def after(seconds, &event)
    time = @now + seconds
    @events.insert(@events.bsearch_index { |other, _| other > time } || -1, [time, event])
  end

  def advance(time)
    passed = time - @now
    @sample.held += passed if @holder
    @sample.worked += passed if @holder == :unit
    @sample.waited += passed * @for_gvl.size
    @sample.blocked += passed * (@in_database + @for_database.size)
    @now = time
  end

  def plan_arrivals
    rate = work.rate&.call(@began)
    time = 0.0
    after(time) { arrive } while rate&.positive? && (time += random(1.0 / rate)) < 1
  end

  def arrive
    @queued += 1
    begin_units
  end

  def begin_units
    while @busy < threads && (work.rate.nil? || @queued.positive?)
      @queued -= 1 if @queued.positive?
      @busy += 1
      query { take_gvl(random(work.held * @pace) * (@random.rand < work.hogs.to_f ? 50 : 1), true) { finish } }
    end
  end

  def finish
    @busy -= 1
    @sample.units += 1
    begin_units
  end

  def query(&done)
    return @for_database << done if work.places && @in_database >= work.places

    @in_database += 1
    after(work.blocked * @random.rand(0.5..1.5) * (1 + (work.thrash.to_f * @for_database.size))) do
      @in_database -= 1
      query(&@for_database.shift) while @for_database.any? && @in_database < (work.places || Float::INFINITY)
      done.call
    end
  end

  def take_gvl(seconds, unit, &done)
    @for_gvl << [seconds, unit, done]
    pass_gvl
  end

  def pass_gvl
    return if @holder || @for_gvl.empty?

    seconds, unit, done = @for_gvl.shift
    @holder = unit ? :unit : :rival
    after([seconds, TIMESLICE].min) do
      @holder = nil
      seconds > TIMESLICE ? take_gvl(seconds - TIMESLICE, unit, &done) : done.call
      pass_gvl
    end
  end
end
