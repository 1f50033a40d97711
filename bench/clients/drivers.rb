# frozen_string_literal: true

# Each opens a connection to a port on loopback or to a Unix socket, and returns what makes one request on it.
module Drivers
  class << self
    def pg(address, password)
      require "pg"
      place = address.is_a?(Integer) ? { host: "127.0.0.1", port: address } : socket_of_postgres(address)
      connection = PG.connect(**place, user: "shop", password:, dbname: "postgres", sslmode: "disable")
      -> { connection.exec_params("SELECT $1::int", [1]).values }
    end

    def mysql2(address, password)
      require "mysql2"
      connection = Mysql2::Client.new(**place(address, :socket), username: "shop", password:, ssl_mode: :disabled)
      -> { connection.query("SELECT 1").to_a }
    end

    def trilogy(address, password)
      require "trilogy"
      connection = Trilogy.new(**place(address, :socket), username: "shop", password:)
      -> { connection.query("SELECT 1").to_a }
    end

    def redis(address, password, driver: :ruby)
      require "redis-client"
      connection = RedisClient.new(**place(address, :path), password:, driver:)
      -> { connection.call("GET", "key") }
    end

    def hiredis(address, password)
      require "hiredis-client"
      redis(address, password, driver: :hiredis)
    end

    def dalli(address, _password)
      require "dalli"
      require "logger"
      Dalli.logger = Logger.new($stderr, level: :error)
      connection = Dalli::Client.new(address.is_a?(Integer) ? "127.0.0.1:#{address}" : address)
      -> { connection.get("key") }
    end

    def http(address, _password)
      require "net/http"
      session = Net::HTTP.new("127.0.0.1", address.is_a?(Integer) ? address : 80, nil)
      session.keep_alive_timeout = 60
      unless address.is_a?(Integer)
        session.define_singleton_method(:connect) { @socket = Net::BufferedIO.new(UNIXSocket.new(address)) }
      end
      session.start
      -> { session.get("/").value }
    end

    # No socket shows this one's replies.
    def pipe(_address, _password)
      helper = IO.popen([RbConfig.ruby, "-e", "sleep(0.002) && $stdout.syswrite(?.) while gets"], "r+")
      -> { helper.write("\n") && helper.read(1) }
    end

    private

    def place(address, key) = address.is_a?(Integer) ? { host: "127.0.0.1", port: address } : { key => address }
    def socket_of_postgres(path) = { host: File.dirname(path), port: File.extname(path).delete(".") }
  end
end
