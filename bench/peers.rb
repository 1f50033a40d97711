# frozen_string_literal: true

require_relative "support"

module Bench
  # Other people's gems, installed beside the compiled helper and outside every bundle.
  module Peers
    module_function

    def environment
      ENV.keys.grep(/\ABUNDLE|\ARUBYOPT\z/).to_h { |name| [name, nil] }
         .merge("GEM_HOME" => Bench.build, "GEM_PATH" => Bench.build)
    end

    def available?(peer)
      return true if ruby("-r#{peer}", "-e", "")
      return true if ruby("-S", "gem", "install", "--no-document", "--install-dir", Bench.build, peer)

      puts "#{peer} could not be installed, so it is left out."
      false
    end

    # A RUBYLIB with which a bundled app can require them.
    def load_path(peers)
      peers.each { |peer| available?(peer) or abort }
      ruby(*peers.map { |peer| "-r#{peer}" }, "-e", "print $:.select { _1.start_with?(Dir.pwd) }.join(':')")
    end

    # What it printed, or nil if it failed.
    def ruby(*arguments)
      output, _errors, status = Open3.capture3(environment, RbConfig.ruby, *arguments, chdir: Bench.build)
      output if status.success?
    end
  end
end
