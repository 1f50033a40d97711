# frozen_string_literal: true

require "etc"
require "fileutils"
require "open3"
require "securerandom"
require "tmpdir"
require_relative "daemon"

module Shop
  # PostgreSQL, Redis, and whatever else is spawned beside them, on loopback and in a temporary folder.
  class Services
    PACKAGES = { "initdb" => "postgresql", "postgres" => "postgresql", "psql" => "postgresql",
                 "pg_dump" => "postgresql", "mariadbd" => "mariadb-server",
                 "mariadb-install-db" => "mariadb-server" }.freeze

    attr_reader :folder, :database_port, :redis_port, :password

    def self.open
      services = new
      services.start
      yield services
    ensure
      services&.stop
    end

    # Debian keeps some programs off the PATH.
    def self.program(name)
      folders = Dir["/usr/lib/postgresql/*/bin"].reverse + ENV.fetch("PATH").split(File::PATH_SEPARATOR) + ["/usr/sbin"]
      folders.map { |folder| File.join(folder, name) }.find { |path| File.executable?(path) } or
        abort "This needs #{name}. On Debian: apt-get install #{PACKAGES.fetch(name, name)}"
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

    def database_url(port = database_port) = "postgres://shop:#{password}@127.0.0.1:#{port}/postgres"
    def redis_url = "redis://:#{password}@127.0.0.1:#{redis_port}"

    # The folder of PostgreSQL's Unix socket, and the path of Redis's.
    def database_sockets = @data
    def redis_socket = File.join(folder, "redis.sock")

    def spawn(name, environment, *command, **options)
      log = File.join(folder, "#{File.basename(name)}-#{@daemons.size}.log")
      Daemon.new(log, environment, *command, **options).tap { |daemon| @daemons << daemon }
    end

    def sql(*arguments)
      output, status = Open3.capture2e(Services.program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", database_url,
                                       *arguments)
      output.strip if status.success?
    end

    private

    def start_redis
      @redis_port = Daemon.free_port
      redis = spawn("redis", {}, Services.program("redis-server"), "--port", redis_port.to_s, "--bind", "127.0.0.1",
                    "--unixsocket", redis_socket, "--requirepass", password, "--save", "", "--dir", folder)
      redis.await("Redis") { redis.log.match?(/ready to accept/i) }
    end

    def start_postgres
      @database_port = Daemon.free_port
      options = create_cluster
      @postgres = spawn("postgres", {}, Services.program("postgres"), "-D", "data", "-p", database_port.to_s,
                        "-h", "127.0.0.1", "-k", database_sockets, "-F", "-c", "autovacuum=off", **options)
      @postgres.await("PostgreSQL") { sql("-c", "SELECT 1") }
    end

    # PostgreSQL refuses to run as root. Returns the options to start it with.
    def create_cluster
      @data = Dir.mktmpdir("shop-data")
      File.write(File.join(@data, "password"), password)
      user = Etc.getpwnam("nobody") if Process.euid.zero?
      FileUtils.chown_R(user.uid, user.gid, @data) if user
      options = { chdir: @data, **(user ? { uid: user.uid, gid: user.gid } : {}) }
      system({ "LC_ALL" => "C" }, Services.program("initdb"), *%w[-D data -U shop -A md5 --pwfile password -E UTF8 -N],
             out: File::NULL, exception: true, **options)
      options
    end
  end
end
