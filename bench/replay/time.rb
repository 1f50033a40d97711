# frozen_string_literal: true

# Seconds to read a recording, to answer one what-if, and to rank every target.
require "gvl_coz"
require_relative "../support"

def timed
  began = Bench.now
  yield
  Bench.now - began
end

recording = ranks = nil
reading = timed { (recording = GvlCoz::Recording.load(ARGV.fetch(0))).what_if }
ranking = reading + timed { ranks = recording.ranking }
what_if = Bench.median([2, 5, 8].map { |threads| timed { recording.what_if(threads:) } })
puts JSON.generate(events: recording.events, reading:, what_if:, ranking:, targets: ranks.size,
                   answered: ranks.count(&:gain))
