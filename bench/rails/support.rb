# frozen_string_literal: true

require_relative "../cells"
require_relative "../watched"
require_relative "../../examples/shop/script/stack"

# What the parts of bench:rails share.
module RailsBench
  # One Puma of the example app, warmed up, with an output folder of its own.
  class Server
    include Bench::Watched

    attr_reader :web, :output

    def initialize(stack, env: {}, **options)
      @output = Dir.mktmpdir("output", stack.folder)
      @web = stack.puma(env: { "SHOP_OUTPUT" => @output }.merge(env), **options)
    end

    def load(seconds, **options)
      web.load(seconds, **options).tap { |load| raise "#{load.failures} requests failed" if load.failures.positive? }
    end

    # Linux numbers another process's CPU clock like this.
    def cpu_time = Process.clock_gettime((~web.daemon.pid << 3) | 2)
  end

  def self.traffic(pages, rows: 24, stores: 8, nap: 0.001)
    ["#{pages.fetch(:index)} GET /products?rows=#{rows}",
     "#{pages.fetch(:show)} GET /products/7?stores=#{stores}&nap=#{nap}"]
  end
end
