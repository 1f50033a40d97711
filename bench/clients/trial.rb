# frozen_string_literal: true

require_relative "drivers"
require_relative "../cells"

# Records eight threads that fill the GVL between their requests, and then really runs one and two.
class ClientTrial
  RECORDED = 8
  COUNTS = [1, 2].freeze

  def initialize(driver, address, password)
    @requests = Array.new(RECORDED) { Drivers.public_send(driver, address, password).tap(&:call) }
  end

  def cells(name)
    recording = working(RECORDED) { GvlCoz.record { sleep 5 } }
    turns = Bench::Turns.new.take(COUNTS.map { |count| [RECORDED, count] }, most: 16) { |count| rate(count) }
    COUNTS.map do |threads|
      prediction = recording.what_if(threads:)
      Bench::Cell.for(name, "#{threads} of #{RECORDED} threads", turns.change(RECORDED, threads), prediction.throughput,
                      prediction.reason)
    end
  end

  private

  def rate(count)
    working(count) do
      before = [@calls, Bench.now]
      sleep 0.3
      (@calls - before.first) / (Bench.now - before.last)
    end
  end

  def working(count)
    @calls = 0
    @stopping = false
    threads = @requests.first(count).map { |request| Thread.new { unit(request) until @stopping } }
    sleep 0.05
    yield
  ensure
    @stopping = true
    threads&.each(&:join)
  end

  def unit(request)
    GvlCoz.latency(:job) do
      3.times do
        request.call
        compute(0.001 * rand(0.5..1.5))
        @calls += 1
      end
    end
  end

  def compute(seconds)
    until_then = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + seconds
    200.times.sum while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < until_then
  end
end

name, driver, address = ARGV
trial = ClientTrial.new(driver, Integer(address, exception: false) || address, ENV.fetch("PASSWORD"))
puts JSON.generate(trial.cells(name).map(&:to_h))
