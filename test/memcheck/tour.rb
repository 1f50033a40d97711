# frozen_string_literal: true

# For `rake memcheck`: a short way through every part of the extension. Nothing in it depends on speed.
require "gvl_coz"
require "json"
require "tmpdir"
require_relative "../support/made_up_service"

NATIVE = GvlCoz.const_get(:Native)

def serve(units)
  queue = Thread::SizedQueue.new(2)
  workers = Array.new(3) do
    Thread.new do
      GvlCoz.latency(:job, label: "job") { GvlCoz.region(:db) { sleep 0.001 } } while GvlCoz.idle { queue.pop }
    end
  end
  units.times { queue << true }
  queue.close
  workers.each(&:join)
  Thread.new { GvlCoz.region(:db) { sleep } }.tap { Thread.pass }.kill.join
  GvlCoz.progress(:round)
end

def time_threads
  GvlCoz.start(blame: true, allocations: true)
  GvlCoz.measure { serve(10) }
  GC.start
  GvlCoz.snapshot.to_h
  GvlCoz.thread_stats
  GvlCoz.stop
end

def record(folder)
  recording = GvlCoz.record(output: "#{folder}/whole.gvlrec") { serve(50) }
  raise "the recording lost units" unless recording.visits.fetch("job") == 50

  recording.to_h
  %i[firefox perfetto pprof].each { |format| recording.export("#{folder}/#{format}.json", format:) }
  GvlCoz.start_recording(keep: 60).tap { serve(5) }.tap(&:dump).stop.to_s
end

def replay(folder)
  File.binwrite("#{folder}/made_up.gvlrec", MadeUpService.new(units: 60, locked: true).to_s)
  recording = GvlCoz::Recording.load("#{folder}/made_up.gvlrec")
  raise "the replay failed" unless recording.what_if(speedup: { "region:db" => 0.5 }).verdict == :helps
end

# The experiments are driven from here, since their own pace would take minutes to reach a delay.
def experiment
  GvlCoz.profile(replay: true) { serve(20) }.to_s
  NATIVE.begin_profile
  GvlCoz.const_get(:Marks).follow(true)
  NATIVE.start_sampling(false)
  ["db", :stack, :waits, :gc, :gvl, nil].each { |target| speed_up(target) }
  GvlCoz.const_get(:Marks).follow(false)
  NATIVE.end_profile
end

def speed_up(target)
  NATIVE.aim(NATIVE.frames(0).each_index.to_h { [_1, nil] })
  NATIVE.switch(target, 0.5, true, 5.0)
  NATIVE.open_window
  serve(6)
  stacks = [NATIVE.calls(1), NATIVE.call_times(1)]
  [NATIVE.read_window, NATIVE.time_under(*stacks, 4, { 1 => nil }), NATIVE.time_by_place(*stacks, "\2\1\2", 5)]
end

Dir.mktmpdir do |folder|
  time_threads
  record(folder)
  replay(folder)
  experiment
end
puts "The tour of the extension is complete."
