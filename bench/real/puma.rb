# frozen_string_literal: true

require_relative "traffic"
require_relative "../watched"

module RealBench
  # One Puma that serves the shop, with an output folder of its own.
  class Puma
    include Bench::Watched

    ROUNDS = 200
    WARM_UP = 500

    attr_reader :output, :traffic

    def initialize(shop, pg_version, workers: 0, env: {})
      @shop = shop
      @processes = [workers, 1].max
      @output = Dir.mktmpdir("output", shop.folder)
      port = Shop::Daemon.free_port
      @traffic = Traffic.new(port)
      @daemon = shop.app(pg_version, "puma", env: { "PORT" => port.to_s, "WEB_CONCURRENCY" => workers.to_s,
                                                    "THREADS" => "8", "OUTPUT" => output, **env })
    end

    # YJIT goes on compiling for some hundreds of requests.
    def warm_up
      @daemon.await("Puma", limit: 180) { @daemon.log.match?(@processes > 1 ? /(booted in.*){2}/m : /Ctrl-C/) }
      set(threads: 8, delay: 0)
      traffic.closed_loop(4 * @processes) { |number| number < WARM_UP * @processes }
    end

    # Any worker may answer, so it asks until each has.
    def set(threads:, rounds: ROUNDS, delay: Solidus::FAR, fix: nil)
      @threads = threads
      @shop.relay.delay = delay
      answered = Set.new
      @daemon.await("every worker") do
        (answered << traffic.get("/controls?threads=#{threads}&rounds=#{rounds}&fix=#{fix}")).size == @processes
      end
      self
    end

    def rate = traffic.rate(clients, (2 * @threads).clamp(2, 6) * @processes)

    def load(seconds)
      deadline = Bench.now + seconds
      traffic.closed_loop(clients) { Bench.now < deadline }
    end

    # In bytes, of the master and its workers, with each shared page counted once.
    def memory
      pids = [@daemon.pid, *Dir["/proc/#{@daemon.pid}/task/*/children"].flat_map { |path| File.read(path).split }]
      pids.sum { |pid| File.read("/proc/#{pid}/smaps_rollup")[/^Pss:\s*(\d+)/, 1].to_i * 1024 }
    end

    def stop = @daemon.stop

    private

    # Enough that every thread always has a request at hand. Puma deals them out to its workers unevenly.
    def clients = @processes == 1 ? @threads + 2 : (@threads + 5) * @processes
  end
end
