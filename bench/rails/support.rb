# frozen_string_literal: true

require "gvl_coz"
require "gvl_coz/control/client"
require_relative "../../examples/shop/script/stack"

# What the parts of bench:rails share.
module RailsBench
  INTERVAL = GvlCoz.const_get(:Analysis)::Interval

  # One Puma of the example app, warmed up, with an output folder of its own.
  class Server
    attr_reader :web

    def initialize(stack, env: {}, **options)
      @output = Dir.mktmpdir("output", stack.folder)
      @web = stack.puma(env: { "SHOP_OUTPUT" => @output }.merge(env), **options)
    end

    def ctl(mode, **settings)
      GvlCoz.const_get(:Control)::Client.new(@output).call(mode, settings).each do |status|
        raise status["error"] if status["error"]
      end
    end

    def load(seconds, **options)
      web.load(seconds, **options).tap { |load| raise "#{load.failures} requests failed" if load.failures.positive? }
    end

    # Puts the mode on under the block's load, and returns the file that it wrote.
    def collect(mode, **settings)
      path = ctl(mode, **settings).first.fetch("output")
      yield
      ctl("off")
      FileUtils.cp(path, FileUtils.mkdir_p(Bench::OUTPUT).first) if ENV["KEEP"]
      path
    end

    # Linux numbers another process's CPU clock like this.
    def cpu_time = Process.clock_gettime((~web.daemon.pid << 3) | 2)
  end

  def self.traffic(pages, rows: 24, stores: 8, nap: 0.001)
    ["#{pages.fetch(:index)} GET /products?rows=#{rows}",
     "#{pages.fetch(:show)} GET /products/7?stores=#{stores}&nap=#{nap}"]
  end

  # The change that these ratios stand for, and its 95% interval.
  def self.change(ratios)
    logs = ratios.map { |ratio| Math.log(ratio) }
    centre = Bench.mean(logs)
    interval = INTERVAL.new(centre, INTERVAL.reach(logs.map { |log| (log - centre) / logs.size }))
    [interval.change, interval.low, interval.high]
  end
end
