# frozen_string_literal: true

require "etc"
require "open3"
require "securerandom"
require "tmpdir"
require_relative "daemon"
require_relative "bundles"
require_relative "web"

module Shop
  # PostgreSQL, Redis, and the shop's Puma and Sidekiq, on loopback and in a temporary folder.
  class Stack
    PACKAGES = { "initdb" => "postgresql", "postgres" => "postgresql", "psql" => "postgresql",
                 "redis-server" => "redis-server", "wrk" => "wrk", "prometheus" => "prometheus" }.freeze

    attr_reader :folder

    def self.open
      stack = new
      stack.start
      yield stack
    ensure
      stack&.stop
    end

    # Debian keeps PostgreSQL's programs off the PATH.
    def self.program(name)
      folders = Dir["/usr/lib/postgresql/*/bin"].reverse + ENV.fetch("PATH").split(File::PATH_SEPARATOR)
      folders.map { |folder| File.join(folder, name) }.find { |path| File.executable?(path) } or
        abort "The example app needs #{name}. On Debian: apt-get install #{PACKAGES.fetch(name)}"
    end

    def initialize
      @folder = Dir.mktmpdir("shop")
      @daemons = []
      @password = SecureRandom.hex
    end

    def start
      start_redis
      start_postgres
    end

    def stop
      @daemons.reverse_each { |daemon| daemon.stop(daemon == @postgres ? :INT : :TERM) }
      FileUtils.rm_rf([folder, *@data])
    end

    # `under` is a command to run it under, such as `gvl_coz run --`.
    def puma(threads: 3, workers: 0, env: {}, **options)
      port = Daemon.free_port
      settings = { "PORT" => port, "RAILS_MAX_THREADS" => threads, "WEB_CONCURRENCY" => workers }
      daemon = app("puma", "-C", "config/puma.rb", env: settings.transform_values(&:to_s).merge(env), **options)
      Web.new(daemon, port, workers)
    end

    def sidekiq(threads: 3, env: {}, **options)
      app("sidekiq", "-t", "5", env: { "RAILS_MAX_THREADS" => threads.to_s }.merge(env), **options)
    end

    def app(*command, env: {}, gems: :newest, under: [])
      spawn(command.first, environment(gems).merge(env), *under, "bundle", "exec", *command, chdir: Bundles::ROOT)
    end

    def environment(gems)
      Bundles.environment(gems).merge("RAILS_ENV" => "production", "SECRET_KEY_BASE" => @password,
                                      "DATABASE_URL" => @database_url, "REDIS_URL" => @redis_url)
    end

    def spawn(name, environment, *command, **options)
      log = File.join(folder, "#{File.basename(name)}-#{@daemons.size}.log")
      Daemon.new(log, environment, *command, **options).tap { |daemon| @daemons << daemon }
    end

    def sql(*arguments)
      output, status = Open3.capture2e(Stack.program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", @database_url,
                                       *arguments)
      output.strip if status.success?
    end

    private

    def start_redis
      port = Daemon.free_port
      @redis_url = "redis://:#{@password}@127.0.0.1:#{port}"
      redis = spawn("redis", {}, Stack.program("redis-server"), "--port", port.to_s, "--bind", "127.0.0.1",
                    "--requirepass", @password, "--save", "", "--dir", folder)
      redis.await("Redis") { redis.log.include?("Ready to accept") }
    end

    def start_postgres
      port = Daemon.free_port
      @database_url = "postgres://shop:#{@password}@127.0.0.1:#{port}/postgres"
      options = create_cluster
      @postgres = spawn("postgres", {}, Stack.program("postgres"), "-D", "data", "-p", port.to_s, "-h", "127.0.0.1",
                        "-k", "", "-F", "-c", "autovacuum=off", **options)
      @postgres.await("PostgreSQL") { sql("-c", "SELECT 1") }
      sql("-f", File.join(Bundles::ROOT, "db/shop.sql")) or raise "db/shop.sql did not load"
    end

    # PostgreSQL refuses to run as root. Returns the options to start it with.
    def create_cluster
      @data = Dir.mktmpdir("shop-data")
      File.write(File.join(@data, "password"), @password)
      user = Etc.getpwnam("nobody") if Process.euid.zero?
      FileUtils.chown_R(user.uid, user.gid, @data) if user
      options = { chdir: @data, **(user ? { uid: user.uid, gid: user.gid } : {}) }
      system({ "LC_ALL" => "C" }, Stack.program("initdb"), *%w[-D data -U shop -A md5 --pwfile password -E UTF8 -N],
             out: File::NULL, exception: true, **options)
      options
    end
  end
end
