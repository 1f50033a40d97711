# frozen_string_literal: true

require_relative "support"
require_relative "../peers"
require_relative "../real/solidus"
require_relative "../real/traffic"

module RailsBench
  # A server with switch.rb in it. Each kind has `work(count)`, which does the same work every time, and a PLAN.
  class Subject
    PEERS = %w[gvl_metrics_middleware stackprof vernier].freeze
    RACKUP = File.join(__dir__, "switch.ru")

    # The units that warm it up, those in a short and in a long turn, and the seconds that all turns may take.
    Plan = Struct.new(:warm_up, :short, :long, :seconds)

    # The process's CPU time, the part of that in GC, and its allocations.
    Used = Struct.new(:cpu, :gc, :objects) do
      def -(other) = Used.new(cpu - other.cpu, gc - other.gc, objects - other.objects)
    end

    attr_reader :daemon

    def initialize(services, **options)
      @services = services
      output = Dir.mktmpdir("output", services.folder)
      socket = File.join(output, "switch")
      @daemon = start({ "SWITCH_SOCKET" => socket, "OUTPUT" => output, "SHOP_OUTPUT" => output,
                        "RUBYLIB" => Bench::Peers.load_path(PEERS) }, **options)
      daemon.await("the server", limit: 600) { File.exist?(socket) && ready? }
      @switch = UNIXSocket.new(socket)
    end

    def plan = self.class::PLAN
    def tools = ["measure", "record", *PEERS]

    # Each command answers with what the process has used so far.
    def ask(command)
      @switch.puts(command)
      Used.new(*JSON.parse(@switch.gets || raise("the switch failed:\n#{daemon.log.lines.last(30).join}")))
    end
  end

  # Puma with 3 threads, and as many clients that keep their connections.
  class WebSubject < Subject
    CLIENTS = 3
    HEADERS = { "Authorization" => "Bearer benchmark" }.freeze

    def work(count)
      waiting = Thread::Queue.new(paths.cycle.first(count)).close
      @sessions ||= Array.new(CLIENTS) { Net::HTTP.start("127.0.0.1", port, nil, read_timeout: 300) }
      @sessions.map { |session| Thread.new { request_all(session, waiting) } }.each(&:join)
      ask("read")
    end

    private

    def port = @port ||= Shop::Daemon.free_port
    def ready? = daemon.log.include?("Ctrl-C")

    def request_all(session, waiting)
      while (path = waiting.pop)
        code = session.get(path, HEADERS).code
        raise "#{path} gave #{code}" unless code == "200"
      end
    end
  end

  # The example app: half of the requests render a list, and half make nine queries.
  class ShopWeb < WebSubject
    PLAN = Plan.new(1500, 24, 180, 210)

    # Samples of the seconds that the mode `off` adds. That is too small to see in a server, so it is timed alone.
    def added_while_off
      script = @services.app("ruby", File.join(__dir__, "off.rb"))
      JSON.parse(script.await("the timing of off") { script.log[/^\[.*\]$/] })
    end

    private

    def paths = RailsBench.traffic({ index: 1, show: 1 }).map { |line| line.split.last }

    def start(env, under: [])
      @services.app("puma", "-C", "config/puma.rb", RACKUP, env: env.merge("PORT" => port.to_s), under:)
    end
  end

  # Ten pages of Solidus's API and admin.
  class SolidusWeb < WebSubject
    PLAN = Plan.new(400, 10, 20, 190)

    private

    def paths = RealBench::Traffic::PATHS.map { |path| path.include?("%") ? format(path, number: 1, order: 1) : path }

    def start(env, under: [])
      @services.relay.delay = RealBench::Solidus::NEAR
      settings = { "PORT" => port.to_s, "WEB_CONCURRENCY" => "0", "THREADS" => CLIENTS.to_s }
      @services.app("1.6", *under, "puma", RACKUP, env: env.merge(settings))
    end
  end

  # Sidekiq without Rails, with 5 threads and its usual log, on jobs that do nothing.
  class EmptyJobs < Subject
    PLAN = Plan.new(4000, 500, nil, 50)

    # gvl_metrics_middleware logs nothing itself, so `measure` also has a turn without its words in the log.
    def tools = %w[measure measure_unlogged gvl_metrics_middleware]

    def work(count)
      redis("LPUSH", "queue:default", *Array.new(count - 1, job("EmptyJob")), job("LastJob"))
      ask("await")
    end

    private

    def ready? = true

    def start(env, under: [])
      @services.app("sidekiq", "-c", "5", "-t", "1", "-r", File.join(__dir__, "empty_jobs.rb"), env:, under:)
    end

    def job(name)
      JSON.generate(class: name, args: [], queue: "default", jid: SecureRandom.hex(12), retry: true,
                    enqueued_at: (Time.now.to_f * 1000).to_i)
    end

    def redis(*words)
      unless @redis
        @redis = UNIXSocket.new(@services.redis_socket)
        redis("AUTH", @services.password)
      end
      @redis.write("*#{words.size}\r\n", words.map { |word| "$#{word.bytesize}\r\n#{word}\r\n" }.join)
      @redis.gets.tap { |reply| raise "Redis said #{reply}" if reply.start_with?("-") }
    end
  end
end
