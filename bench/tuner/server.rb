# frozen_string_literal: true

require_relative "../relay"
require_relative "../../examples/shop/script/stack"

module TunerBench
  # One tuned Puma or Sidekiq, with CLIENTS units always outstanding, and its database behind a relay.
  class Server
    THREADS = 24
    CLIENTS = 32

    # Seconds. `latency` runs from when a unit was sent or enqueued, and `service` from when a thread took it up.
    Unit = Struct.new(:ended, :latency, :service)

    attr_reader :relay

    def initialize(stack, name)
      @folder = Dir.mktmpdir(name, stack.folder)
      @relay = Bench::Relay.new(stack, stack.database_port, 0)
      File.mkfifo(File.join(@folder, "orders"))
      @orders = File.open(File.join(@folder, "orders"), "r+")
      env = { "TUNED" => @folder, "CLIENTS" => CLIENTS.to_s,
              "DATABASE_URL" => "#{stack.database_url(@relay.address)}?pool=#{THREADS}&sslmode=disable" }
      @daemon = name == "puma" ? puma(stack, env) : stack.app("sidekiq", *sidekiq_options, env:)
      @daemon.await("the tuner") { @daemon.log.include?("keeping a count") }
    end

    def order(line) = @orders.syswrite("#{line}\n")
    def counts = [THREADS, *@daemon.log.scan(/: (\d+) threads?, from/).flatten.map(&:to_i)]
    def log = @daemon.log.lines.grep(/gvl_coz/)

    def stop
      @stopping = true
      @clients&.each(&:join)
      @daemon.stop
    end

    def units
      File.foreach(File.join(@folder, "units")).map do |line|
        sent, began, ended = line.split.map(&:to_f)
        Unit.new(ended, ended - sent, ended - began)
      end
    end

    private

    def sidekiq_options = ["-c", THREADS.to_s, "-r", File.join(__dir__, "jobs.rb")]

    def puma(stack, env)
      port = Shop::Daemon.free_port
      daemon = stack.app("puma", "-C", "-", "-t", "#{THREADS}:#{THREADS}", "-b", "tcp://127.0.0.1:#{port}",
                         File.join(__dir__, "config.ru"), env:)
      Shop::Web.new(daemon, port, 0).ready
      @clients = Array.new(CLIENTS) { Thread.new { ask(port) } }
      daemon
    end

    def ask(port)
      Net::HTTP.start("127.0.0.1", port, nil, max_retries: 0) { |http| http.get("/?#{Bench.now}").value until @stopping }
    end
  end
end
