# frozen_string_literal: true

# Serves requests on the main thread, so that all other CPU time is gvl_coz's: naming stacks, writing, tidying, sending.
require "./config/environment"

QUARTER = Integer(ENV.fetch("SEGMENTS", 288)) / 4
CLIENT = Rack::MockRequest.new(Rails.application)

def serve = %w[/products /products/7].each { |path| CLIENT.get(path).ok? or abort "#{path} failed" }
def stored = Dir.glob("**/segment-*", base: ENV.fetch("SHOP_DISK")).size
def megabytes = File.read("/proc/self/status")[/VmRSS:\s*(\d+)/, 1].to_i / 1024.0

def others_cpu
  Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) - Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
end

GvlCoz.mode = :measure
200.times { serve }
GvlCoz.mode = :continuous
4.times do
  before = stored
  cpu = others_cpu
  10.times { serve } until stored >= before + QUARTER
  puts format("%<count>d segments: %<cpu>.1f ms of CPU for each, %<memory>.1f MB resident, %<code>d KB of YJIT code",
              count: stored, cpu: (others_cpu - cpu) * 1000 / (stored - before), memory: megabytes,
              code: RubyVM::YJIT.runtime_stats.to_h[:code_region_size].to_i / 1024)
end
