# frozen_string_literal: true

# Recordings of real threads, and what replaying them predicts.
module Replaying
  def nap(milliseconds) = sleep(milliseconds * rand(0.8..1.2) / 1000)
  def part(name, milliseconds) = GvlCoz.region(name) { nap(milliseconds) }
  def record(seconds = 0.8) = sleep(0.05).then { GvlCoz.record { sleep seconds } }.tap { stop_threads }

  def gain(recording, target = nil, **change)
    prediction = recording.what_if(speedup: target && { target => 0.5 }, **change)
    prediction.throughput.change or flunk prediction.reason
  end
end
