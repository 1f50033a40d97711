# frozen_string_literal: true

# serve.rb MODE IDLE_THREADS SECONDS. Four threads do jobs beside the idle ones. Prints the CPU time that a job took.
require "gvl_coz"
require "json"
require "tmpdir"

WORKERS = 4
STEPS = 5000
WAIT = 0.001

def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)

def job
  GvlCoz.latency(:job) do
    GvlCoz.region(:compute) { STEPS.times { _1 * _1 } }
    GvlCoz.region(:wait) { sleep WAIT }
  end
end

mode, idle_threads, seconds = ARGV
GvlCoz.mode = :measure unless mode == "off" # As in a server, which starts its threads after it has booted.
Array.new(Integer(idle_threads)) { Thread.new { sleep } }.each { |thread| Thread.pass until thread.stop? }
GC.start

Dir.mktmpdir do |folder|
  GvlCoz.config.output = folder
  GvlCoz.config.duration = 3600
  jobs = 0
  began = cpu_time
  GvlCoz.mode = mode
  WORKERS.times { Thread.new { loop { job.then { jobs += 1 } } } }
  sleep Float(seconds)
  GvlCoz.mode = :off
  puts JSON.generate(cpu: (cpu_time - began) / jobs, jobs:)
end
