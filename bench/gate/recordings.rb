# frozen_string_literal: true

require_relative "../real/puma"
require_relative "../real/solidus"

module GateBench
  # Boots Solidus again and again beside a noisy neighbour. Each boot is recorded as it is, and with all three faults.
  class Recordings
    THREADS = 3
    SECONDS = 42

    def initialize(shop, folder)
      @shop = shop
      @folder = FileUtils.mkdir_p(folder).first
    end

    def take(boot)
      puma = RealBench::Puma.new(@shop, "1.6", env: { "GATE" => "1" })
      puma.warm_up
      puma.set(threads: THREADS, delay: 0)
      neighbour = @shop.spawn("neighbour", {}, RbConfig.ruby, File.join(__dir__, "neighbour.rb"), (boot * 100).to_s)
      %w[clean planted].rotate(boot).each { |kind| record(puma, kind, boot) }
    ensure
      neighbour&.stop
      puma&.stop
    end

    private

    def record(puma, kind, boot)
      path = File.join(@folder, "#{kind}-#{boot}.gvlrec")
      FileUtils.rm_f(path)
      puma.traffic.get("/gate?#{URI.encode_www_form(output: path, kind => 1)}")
      puma.load(SECONDS)
      puma.traffic.get("/gate")
    end
  end
end
