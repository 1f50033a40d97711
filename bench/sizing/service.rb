# frozen_string_literal: true

# Workers that compute, wait and compute, with a backlog or on a fixed schedule. Prints their latencies.
require "tempfile"
require_relative "../accuracy/workload"

# One process's workers.
class Service < Workload
  WARMUP = 0.4

  def initialize(settings, tickets, start)
    super(settings[:spins])
    @settings = settings
    @tickets = tickets
    @start = start
  end

  def run
    sleep([@start - Bench.now, 0].max)
    workers(1) { cpu(50) } if @settings[:hog]
    workers(@settings[:threads]) { serve }
    sleep WARMUP
    @settings[:output] ? GvlCoz.record(output: @settings[:output]) { sleep @settings[:seconds] } : count
  end

  private

  def count
    began = Bench.now
    counted = self.latencies = []
    sleep @settings[:seconds]
    self.latencies = []
    { seconds: Bench.now - began, latencies: counted }
  end

  def serve
    Thread.current.name ||= "worker"
    arrived_at = await_arrival if @settings[:rate]
    began = arrived_at || Bench.now
    GvlCoz.latency(:unit, arrived_at:) do
      cpu(3)
      io(14)
      cpu(2)
    end
    @latencies << (Bench.now - began)
  end

  # Each free worker takes the next place in the schedule, as it would the next job in a queue.
  def await_arrival
    due = @start + (@tickets.call / @settings[:rate].to_f)
    early = due - Bench.now
    GvlCoz.idle { sleep early } if early.positive?
    due
  end
end

# Processes share a file's offset, which makes it a counter for them all.
def tickets_for(processes)
  taken = -1
  return -> { taken += 1 } if processes == 1

  file = Tempfile.create.tap { |own| File.delete(own.path) }
  file.syswrite((0...100_000).to_a.pack("l*"))
  file.sysseek(0)
  -> { file.sysread(4).unpack1("l") }
end

settings = JSON.parse(ARGV.fetch(0), symbolize_names: true)
processes = settings.fetch(:processes, 1)
service = Service.new(settings, tickets_for(processes), Bench.now + 0.05)
pipes = Array.new(processes) do
  IO.popen("-") or begin
    result = service.run
    puts JSON.generate(result.is_a?(Hash) ? result : { seconds: 0, latencies: [] })
    $stdout.flush
    exit!(true)
  end
end
results = pipes.map { |pipe| JSON.parse(pipe.read).tap { pipe.close } }
puts JSON.generate(seconds: Bench.mean(results.map { _1["seconds"] }), latencies: results.flat_map { _1["latencies"] })
