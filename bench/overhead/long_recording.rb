# frozen_string_literal: true

# The size of the file, and the process's peak memory, after so many million cycles.
require "gvl_coz"
require "tmpdir"
require_relative "cycle"

cycles = Integer(ARGV.fetch(0)) * 1_000_000
Dir.mktmpdir do |folder|
  output = File.join(folder, "long.gvlrec")
  recording = GvlCoz.record(output:) { cycle_time(cycles) }
  peak = File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1].to_i / 1024.0
  puts JSON.generate({ cycles:, peak:, bytes: File.size(output).fdiv(cycles), dropped: recording.dropped_events })
end
