# frozen_string_literal: true

require "securerandom"
require_relative "../watched"

module RealBench
  # The shop's Sidekiq, which has a queue for each concurrency.
  class Sidekiq
    include Bench::Watched

    attr_reader :output

    def initialize(shop, pg_version)
      @shop = shop
      @output = Dir.mktmpdir("output", shop.folder)
      @daemon = shop.app(pg_version, "sidekiq", "-c", "1", env: { "OUTPUT" => output })
    end

    def warm_up = run(8, 200)

    # Jobs a second, while every thread had one.
    def rate(threads)
      finished = run(threads, 8 + (5 * threads))[(threads - 1)...-threads]
      (finished.size - 1) / (finished.last - finished.first)
    end

    # Returns when each job finished.
    def run(threads, count)
      redis("DEL", "done")
      redis("LPUSH", "queue:by#{threads}", *Array.new(count) { |number| job(threads, number) })
      @daemon.await("the jobs", limit: 300) { sleep(0.2) && redis("LLEN", "done").to_i == count }
      redis("LRANGE", "done", "0", "-1").lines.map(&:to_f).sort
    end

    def stop = @daemon.stop

    private

    def job(threads, number)
      JSON.generate(class: "OrderSummaryJob", args: [1 + (number % 40)], queue: "by#{threads}",
                    jid: SecureRandom.hex(12))
    end

    def redis(*command)
      IO.popen([{ "REDISCLI_AUTH" => @shop.password }, Solidus.program("redis-cli"), "-p", @shop.redis_port.to_s,
                *command], &:read)
    end
  end
end
