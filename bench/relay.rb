# frozen_string_literal: true

require_relative "support"
require_relative "../examples/shop/script/services"

module Bench
  # Puts a service at a distance that can be changed while it is in use. See relay.c.
  class Relay
    # A port, or for a target that is a Unix socket, a path.
    attr_reader :address

    def self.program
      @program ||= File.join(FileUtils.mkdir_p(OUTPUT).first, "relay").tap do |path|
        system("cc", "-O2", "-pthread", File.join(__dir__, "relay.c"), "-o", path, exception: true)
      end
    end

    def initialize(services, target, delay)
      folder = Dir.mktmpdir("relay", services.folder)
      @address = target.is_a?(Integer) ? Shop::Daemon.free_port : File.join(folder, File.basename(target))
      @file = File.open(File.join(folder, "delay"), "wb")
      self.delay = delay
      daemon = services.spawn("relay", {}, Relay.program, address.to_s, target.to_s, @file.path)
      daemon.await("the relay") { daemon.log.include?("listening") }
    end

    def delay=(seconds)
      @file.pwrite([(seconds * 1e9).round].pack("q"), 0)
    end
  end
end
