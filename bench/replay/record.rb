# frozen_string_literal: true

# Records about so many events, from units of fifty small regions.
require "gvl_coz"
require_relative "../support"

REGIONS = Array.new(50) { |number| :"part#{number}" }.freeze
EVENTS_IN_A_UNIT = (REGIONS.size * 2) + (REGIONS.size / 5 * 3) + 2
THREADS = 3

def unit
  REGIONS.each_with_index do |name, index|
    GvlCoz.region(name) { (index % 5).zero? ? sleep(0.0001) : 100.times { |number| number * number } }
  end
end

output, events = ARGV
GvlCoz.record(output:) do
  units = Integer(events) / EVENTS_IN_A_UNIT / THREADS
  Array.new(THREADS) { Thread.new { units.times { GvlCoz.latency(:unit) { unit } } } }.each(&:join)
end
puts "{}"
