# frozen_string_literal: true

# Recordings of real threads, and what replaying them predicts.
module Replaying
  def nap(milliseconds) = sleep(milliseconds * rand(0.8..1.2) / 1000)
  def part(name, milliseconds) = GvlCoz.region(name) { nap(milliseconds) }

  # Replay rightly declines a recording that a busy machine has bent, so that one is made again.
  def record(seconds = 0.8)
    sleep 0.05
    4.times.lazy.map { GvlCoz.record { sleep seconds } }.find { |recording| !bent?(recording) } or
      flunk "replay could not reproduce any of four recordings"
  ensure
    stop_threads
  end

  def bent?(recording)
    recording.points.any? { |point| recording.what_if(point:).reason.to_s.include?("misses the recorded") }
  end

  def gain(recording, target = nil, **change)
    prediction = recording.what_if(speedup: target && { target => 0.5 }, **change)
    prediction.throughput.change or flunk prediction.reason
  end
end
