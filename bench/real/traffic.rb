# frozen_string_literal: true

require "net/http"

module RealBench
  # Requests to ten of the shop's endpoints in a fixed cycle, so that every turn has the same mix.
  class Traffic
    PATHS = ["/api/products?per_page=3&page=%<number>d", "/admin/orders/R%<order>09d/edit", "/api/taxonomies",
             "/api/orders/R%<order>09d", "/admin/products?per_page=5&page=%<number>d", "/api/products/%<number>d",
             "/api/countries?per_page=50", "/admin/orders?per_page=5", "/api/variants?per_page=3&page=%<number>d",
             "/api/stock_locations/1/stock_items?per_page=3&page=%<number>d"].freeze
    CYCLE = PATHS.size

    # The first two have an N+1 each, and the next two share a partial.
    PATHS_TO_FIX = %w[/api/zones /api/taxons /admin/orders?per_page=5 /admin/taxonomies /api/option_types].freeze

    attr_writer :paths

    def initialize(port)
      @port = port
      @paths = PATHS
    end

    def get(path, headers = {})
      response = Net::HTTP.start("127.0.0.1", @port, nil, read_timeout: 60, max_retries: 0) do |session|
        session.get(path, "Authorization" => "Bearer benchmark", "Connection" => "close", **headers)
      end
      response.code == "200" ? response.body : raise("#{path} gave #{response.code}")
    end

    # Clients who each wait for their answer, for as long as the block is true. Returns when each request was sent.
    def closed_loop(clients)
      sent = []
      lock = Mutex.new
      take = -> { lock.synchronize { (sent << Bench.now).size if yield(sent.size) } }
      threads = Array.new(clients) do
        Thread.new { loop { request(take.call || break) } }
      end
      threads.each(&:join)
      sent
    end

    # Requests a second, over whole cycles, once the first answers have come.
    def rate(clients, cycles)
      count = cycles * CYCLE
      lead_in = clients + 2
      sent = closed_loop(clients) { |number| number <= lead_in + count }
      count / (sent.last - sent[lead_in])
    end

    # Requests that come on time, whatever became of those before: evenly, or at random. Returns their latencies.
    def fixed_rate(rate, count, random: false)
      began = Bench.now
      places = Array.new(count) { |number| random ? rand * count : number }.sort
      threads = Array.new(count) do |number|
        sleep [began + (places[number] / rate) - Bench.now, 0].max
        Thread.new { Bench.timed { request(number, "X-Request-Start" => "t=#{Time.now.to_f}") } }
      end
      threads.map(&:value)
    end

    private

    # Every third order has the same number of lines.
    def request(serial, headers = {})
      round = serial / CYCLE
      path = @paths.fetch(serial % CYCLE % @paths.size)
      path = format(path, number: 1 + (round * 7 % 50), order: 1 + (round % 13 * 3)) if path.include?("%")
      get(path, headers)
    end
  end
end
