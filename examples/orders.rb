# frozen_string_literal: true

# Six threads fill orders. Each order waits for a query for longer than it takes to render, so the
# query looks like the thing to fix. Is it?
#
#   gvl_coz run -- ruby examples/orders.rb [SECONDS]
require "gvl_coz"

def query
  sleep rand(0.004..0.008)
end

def render
  (1..50_000).reduce { |checksum, line| (checksum + line) % 9973 }
end

seconds = Float(ARGV.fetch(0, 30))
puts "Filling orders for #{seconds.round} seconds..."
closed = false
workers = Array.new(6) do |number|
  Thread.new do
    Thread.current.name = "worker #{number + 1}"
    until closed
      GvlCoz.latency(:order) do
        GvlCoz.region(:query) { query }
        GvlCoz.region(:render) { render }
      end
    end
  end
end
sleep seconds
closed = true
workers.each(&:join)
