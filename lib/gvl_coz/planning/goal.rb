# frozen_string_literal: true

require_relative "../support/checks"

module GvlCoz
  module Planning
    # What a plan has to meet, and the hosts that it may use, checked.
    class Goal
      # Wide enough for any real question, so what lies outside is a slip.
      RATES = (0.001..10_000_000.0)
      LATENCIES = (0.000_01..86_400.0)
      CORES = (1..1024)
      GIGABYTES = (0.01..100_000.0)
      CONNECTIONS = (1..10_000_000)
      PRICES = (0.0..1e12)
      SPARES = (0.0..10.0)

      USUAL_SPARE = 0.25
      GIGABYTE = 1_000_000_000

      # `cores`, `memory` in bytes and `price` are of one host, and `connections` is for all of them together.
      attr_reader :rate, :p95, :cores, :memory, :connections, :price, :spare

      def initialize(rate:, p95:, cores:, memory: nil, connections: nil, price: nil, spare: nil)
        @rate = Checks.within(rate, RATES, "rate, in units a second,")
        @p95 = Checks.within(p95, LATENCIES, "p95, in seconds,")
        @cores = Checks.within(cores, CORES, "cores")
        @memory = memory && (Checks.within(memory, GIGABYTES, "memory, in GB,") * GIGABYTE).round
        @connections = connections && Checks.within(connections, CONNECTIONS, "connections")
        @price = price && Checks.within(price, PRICES, "price")
        @spare = Checks.within(spare || USUAL_SPARE, SPARES, "spare, as a fraction,")
        freeze
      end

      # The rate up to which the p95 has to hold.
      def peak = rate * (1 + spare)

      def to_h = { rate:, p95:, cores:, memory:, connections:, price:, spare: }
    end
  end
end
