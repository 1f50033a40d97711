# frozen_string_literal: true

require_relative "support"

module RailsBench
  # The server's CPU time for each request, in each mode.
  #
  # Two servers take the same load at the same time, so both meet the same machine. One is off and the other in
  # the mode, and then they swap, which cancels whatever else differs between them.
  class Overhead
    LIMITS = { "off" => 0.001, "measure" => 0.01, "record" => 0.03 }.freeze
    TRAFFIC = RailsBench.traffic({ index: 2, show: 2 })
    SWAPS = 16

    def initialize(stack, scale)
      @stack = stack
      @swaps = [(SWAPS * scale).ceil, 3].max
      @servers = Array.new(2) { Server.new(stack) }
      @costs = []
    end

    def run
      @servers.each { |server| server.web.ready }
      load(15)
      rows = ENV.fetch("MODES", "measure,record").split(",").map do |mode|
        row(mode, Bench.change(Array.new(@swaps) { Math.sqrt(ratio(mode, 0) * ratio(mode, 1)) }))
      end
      @servers.each { |server| server.web.stop }
      [off, *rows]
    end

    private

    def row(mode, change) = { mode:, cpu: Bench.median(@costs), **%i[change low high].zip(change).to_h }

    # Each server's CPU time for a request.
    def load(seconds)
      threads = @servers.map do |server|
        Thread.new do
          before = server.cpu_time
          requests = server.load(seconds, connections: 3, traffic: TRAFFIC).requests
          (server.cpu_time - before) / requests
        end
      end
      threads.map(&:value)
    end

    # The first second after a switch is not counted.
    def ratio(mode, chosen)
      @servers[chosen].ctl(mode)
      load(1)
      costs = load(3)
      @servers[chosen].ctl("off")
      @costs << costs[1 - chosen]
      costs[chosen] / costs[1 - chosen]
    end

    # Too small to see in a server, so the code that a request runs while off is timed alone.
    def off
      script = @stack.app("ruby", File.join(__dir__, "off.rb"))
      added = JSON.parse(script.await("the timing of off") { script.log[/^\[.*\]$/] })
      row("off", Bench.change(added.map { |seconds| 1 + (seconds / Bench.median(@costs)) }))
    end
  end
end
