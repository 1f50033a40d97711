# frozen_string_literal: true

require "gvl_coz/cli"
require_relative "../support"

seconds = Bench.timed { GvlCoz.const_get(:CLI).start(["export", *ARGV]).zero? || abort }
puts JSON.generate(seconds:, peak: File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1].to_i * 1024 / 1e6)
