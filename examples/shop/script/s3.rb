# frozen_string_literal: true

require "json"
require_relative "bundles"
require_relative "daemon"

module Shop
  # A real S3 server, SeaweedFS, on loopback. Its address is known before it runs.
  class S3
    INSTALLER = File.expand_path("../../bin/install-s3", Bundles::ROOT)
    PARTS = %w[master volume filer s3].freeze
    OPTIONS = %w[-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -volume.max=32
                 -master.volumeSizeLimitMB=64 -s3 -s3.config=s3.json -s3.port.iceberg=0].freeze

    def initialize(services)
      @services = services
      sockets = Array.new(2 * PARTS.size) { TCPServer.new("127.0.0.1", 0) }
      @ports = PARTS.product(%w[port port.grpc]).map { |words| words.join(".") }.zip(sockets.map { _1.addr[1] }).to_h
      sockets.each(&:close)
    end

    # With these, the SDK has no reason to ask anybody else for credentials or a region.
    def environment
      { "SHOP_STORE" => "s3", "SHOP_S3_URL" => "http://127.0.0.1:#{@ports.fetch("s3.port")}",
        "SHOP_S3_SECRET" => @services.password, "AWS_EC2_METADATA_DISABLED" => "true" }
    end

    # An admin's first upload makes the bucket.
    def start
      program = IO.popen([INSTALLER], &:read).chomp
      folder = Dir.mktmpdir("s3", @services.folder)
      File.write(File.join(folder, "s3.json"), JSON.generate(identities))
      @services.spawn("s3", {}, program, "server", *options(folder), chdir: folder)
    end

    private

    def identities
      credentials = [{ accessKey: "shop", secretKey: @services.password }]
      { identities: [{ name: "shop", credentials:, actions: %w[Admin Read Write List] }] }
    end

    def options(folder)
      ["-dir=#{folder}", "-s3.localSocket=#{folder}/s3.sock", "-filer.localSocket=#{folder}/filer.sock",
       *@ports.map { |name, port| "-#{name}=#{port}" }, *OPTIONS]
    end
  end
end
