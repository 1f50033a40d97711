# frozen_string_literal: true

require "gvl_coz"
require "gvl_coz/cli"

module Bench
  # With room for this many objects of each size, the GC runs far more rarely.
  LARGE_HEAP = (0..4).to_h { |heap| ["RUBY_GC_HEAP_#{heap}_INIT_SLOTS", (1_500_000 >> heap).to_s] }
                     .merge("RUBY_GC_MALLOC_LIMIT" => (64 << 20).to_s, "RUBY_GC_MALLOC_LIMIT_MAX" => (64 << 20).to_s)

  # For a server whose `output` folder takes orders, as from `gvl_coz ctl`.
  module Watched
    def ctl(mode, **settings)
      GvlCoz.const_get(:CLI)::ControlClient.new(output).call(mode, settings).each do |status|
        raise status["error"] if status["error"]
      end
    end

    # Puts the mode on under the block's load, and returns the file that it wrote.
    def collect(mode, **settings)
      path = ctl(mode, **settings).first.fetch("output")
      yield
      ctl("off")
      FileUtils.cp(path, FileUtils.mkdir_p(OUTPUT).first) if ENV["KEEP"]
      path
    end
  end
end
