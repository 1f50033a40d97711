# frozen_string_literal: true

# Forks a child for each job, as Resque does, and prints the jobs a second. Arguments: the number of jobs, how many
# children run at once, how many such parents there are, and the region to halve.
require "gvl_coz"
require "json"

jobs, at_once, parents = ARGV.first(3).map { Integer(_1) }
part = ->(name) { ARGV[3] == name ? 0.5 : 1.0 }

job = lambda do
  GvlCoz.latency(:job) do
    GvlCoz.region(:render) { (200_000 * part.call("render")).to_i.times { nil } }
    GvlCoz.region(:query) { sleep 0.02 * part.call("query") }
  end
  exit!(0)
end

work = lambda do
  jobs.times do |number|
    Process.wait if number >= at_once
    fork(&job)
  end
  Process.waitall
end

began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
parents == 1 ? work.call : parents.times { fork(&work) }.then { Process.waitall }
puts JSON.generate(rate: jobs * parents / (Process.clock_gettime(Process::CLOCK_MONOTONIC) - began))
