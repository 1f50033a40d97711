# frozen_string_literal: true

require "net/http"
require "open3"

module Shop
  # One web server, and the ways to put requests to it.
  class Web
    TRAFFIC = ["48 GET /products", "46 GET /products/7", "5 POST /orders", "1 GET /export"].freeze
    Load = Struct.new(:requests, :rate, :failures)

    attr_reader :daemon, :port

    def initialize(daemon, port, workers)
      @daemon = daemon
      @port = port
      @workers = workers
    end

    def ready
      daemon.await("the web server") { log.scan(/Worker \d+ .*booted/).size >= @workers && up? }
      self
    end

    def log = daemon.log
    def stop = daemon.stop
    def get(path, headers = {}) = http { |session| session.get(path, headers) }
    def post(path) = http { |session| session.post(path, "", "Content-Type" => "application/x-www-form-urlencoded") }

    # Without `keep_alive`, each request goes to whichever worker accepts it.
    def load(seconds, connections:, traffic: TRAFFIC, keep_alive: true)
      output, status = Open3.capture2e(Stack.program("wrk"), "-t1", "-c#{connections}", "-d#{seconds}s", "-T30s",
                                       *(["-H", "Connection: close"] unless keep_alive),
                                       "-s", File.join(__dir__, "mix.lua"), "http://127.0.0.1:#{port}", "--", *traffic)
      raise "wrk failed: #{output}" unless status.success?

      Load.new(output[/(\d+) requests in/, 1].to_i, output[%r{Requests/sec:\s*(\S+)}, 1].to_f,
               output.scan(/(?:Socket errors|Non-2xx or 3xx responses):(.*)/).join.scan(/\d+/).sum(&:to_i))
    end

    private

    def http(&) = Net::HTTP.start("127.0.0.1", port, nil, read_timeout: 30, max_retries: 0, &)

    def up?
      get("/up").code == "200"
    rescue SystemCallError, IOError, Net::ReadTimeout
      false
    end
  end
end
