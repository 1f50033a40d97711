# frozen_string_literal: true

require_relative "cells"
require_relative "clients/servers"

# Predicts one and two threads from a full GVL, through real clients whose servers are 2 ms away.
# ONLY=mysql2,dalli chooses among them. Each is its driver, its server, and the version of pg to bundle.
CLIENTS = { "pg 1.5" => [:pg, :postgres, "1.5"], "pg 1.6" => %i[pg postgres], "pg 1.7" => [:pg, :postgres, "1.7"],
            "mysql2" => %i[mysql2 mariadb], "trilogy" => %i[trilogy mariadb], "redis-client" => %i[redis redis],
            "hiredis" => %i[hiredis redis], "dalli" => %i[dalli memcached], "Net::HTTP" => %i[http puma] }.freeze

def trial(servers, name, driver, address, pg_version = nil)
  warn "clients: #{name}"
  environment = ClientsBench::Servers.bundle(pg_version || "1.6").merge("PASSWORD" => servers.password)
  Bench.child("clients/trial.rb", name, driver, address, limit: 120, flags: ["-rbundler/setup"], env: environment)
       .map { |fields| Bench::Cell.new(**fields) }
end

cells = []
unobservable = []
ClientsBench::Servers.open do |servers|
  CLIENTS.slice(*ENV.fetch("ONLY", CLIENTS.keys.join(",")).split(",")).each do |name, (driver, server, pg_version)|
    servers.addresses.fetch(server).zip(%w[TCP Unix]).each do |target, kind|
      cells += trial(servers, "#{name}, #{kind}", driver, Bench::Relay.new(servers, target, 0.002).address, pg_version)
    end
  end
  unobservable = trial(servers, "a pipe", :pipe, "-")
end

Bench::Cells.print(cells + unobservable)
goals = Bench::Cells.goals(cells)
goals << Bench::Cells.share("replies that cannot be observed get bounds that hold", unobservable, 1) do |cell|
  !cell.answered? && cell.holds?
end
Bench.goals(goals)
Bench.save("clients", { cells: (cells + unobservable).map(&:to_h), goals: })
