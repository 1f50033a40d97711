# frozen_string_literal: true

require "gvl_metrics_middleware" # Before Rails, or its railtie would put it in the stack for good.
require "socket"

# Inside a server: turns one tool on at a time, and tells what the process has used, as a Unix socket asks.
module Switch
  # Microseconds between samples. 100 a second is the rate that continuous profilers run at.
  INTERVAL = Integer(ENV.fetch("INTERVAL", 10_000))

  GvlMetricsMiddleware.sampling_rate = 1

  class << self
    attr_reader :tool

    # The block is told of each new tool.
    def listen(&on_switch)
      %w[json stackprof vernier].each { |name| require name }
      @on_switch = on_switch
      server = UNIXServer.new(ENV.fetch("SWITCH_SOCKET"))
      Thread.new do
        client = server.accept
        client.each_line { |line| client.puts(JSON.generate(answer(*line.split))) }
      end
    end

    def finished = @finished ||= Thread::Queue.new

    private

    def answer(command, argument = nil)
      case command
      when "use" then use(argument)
      when "await" then finished.pop
      when "no_gc" then GC.disable
      end
      [Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID), GC.total_time / 1e9, GC.stat(:total_allocated_objects)]
    end

    def use(tool)
      stop
      @tool = tool
      GvlCoz.config.log = tool != "measure_unlogged"
      start
      @on_switch&.call(tool)
    end

    # A recording lies on top of `measure`, as a segment of `continuous` does.
    def start
      case tool
      when "measure", "measure_unlogged" then GvlCoz.mode = :measure
      when "record" then %i[measure record].each { |mode| GvlCoz.mode = mode }
      when "stackprof" then StackProf.start(mode: :wall, interval: INTERVAL, raw: true)
      when "vernier" then Vernier.start_profile(interval: INTERVAL)
      end
    end

    def stop
      case tool
      when "measure", "measure_unlogged", "record" then GvlCoz.mode = :off
      when "stackprof" then StackProf.stop && StackProf.results
      when "vernier" then Vernier.stop_profile
      end
    end
  end
end
