# frozen_string_literal: true

require_relative "../relay"
require_relative "../../examples/shop/script/bundles"

module ClientsBench
  # PostgreSQL, Redis, MariaDB, memcached and Puma, each on a port and on a Unix socket.
  class Servers < Shop::Services
    def self.bundle(pg_version)
      Shop::Bundles.for_gemfile(File.join(__dir__, "Gemfile"), "clients", "pg-#{pg_version}", { "PG" => pg_version })
    end

    # For each server, its port and its socket's path.
    attr_reader :addresses

    def start
      super
      @addresses = { postgres: [database_port, File.join(database_sockets, ".s.PGSQL.#{database_port}")],
                     redis: [redis_port, redis_socket], mariadb:, memcached:, puma: }
    end

    private

    def fresh_addresses(name) = [Shop::Daemon.free_port, File.join(folder, "#{name}.sock")]

    def mariadb
      port, path = fresh_addresses("mariadb")
      common = ["--no-defaults", "--datadir=#{folder}/mariadb", "--user=#{Etc.getpwuid.name}"]
      system(Servers.program("mariadb-install-db"), *common, "--skip-test-db", out: File::NULL, exception: true)
      File.write(users = File.join(folder, "users.sql"), "CREATE USER shop IDENTIFIED BY '#{password}';\n")
      daemon = spawn("mariadb", {}, Servers.program("mariadbd"), *common, "--port=#{port}", "--socket=#{path}",
                     "--bind-address=127.0.0.1", "--init-file=#{users}")
      daemon.await("MariaDB") { daemon.log.include?("ready for connections") }
      [port, path]
    end

    # With a Unix socket it opens no port, so there are two.
    def memcached
      port, path = fresh_addresses("memcached")
      [["-l", "127.0.0.1", "-p", port.to_s], ["-s", path]].each do |place|
        spawn("memcached", {}, Servers.program("memcached"), "-u", Etc.getpwuid.name, *place)
          .await("memcached") { listening?(place.last == path ? Addrinfo.unix(path) : Addrinfo.tcp("127.0.0.1", port)) }
      end
      [port, path]
    end

    def puma
      port, path = fresh_addresses("puma")
      File.write(app = File.join(folder, "config.ru"), 'run ->(_env) { [200, {}, ["ok"]] }')
      daemon = spawn("puma", Servers.bundle("1.6"), "bundle", "exec", "puma", "-e", "production", "-C", "-", "-t8:8",
                     "-b", "tcp://127.0.0.1:#{port}", "-b", "unix://#{path}", app)
      daemon.await("Puma") { daemon.log.include?("Ctrl-C") }
      [port, path]
    end

    def listening?(address)
      address.connect.close
      true
    rescue SystemCallError
      false
    end
  end
end
