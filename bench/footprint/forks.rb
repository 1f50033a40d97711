# frozen_string_literal: true

# Times a child that does nothing and ends with exit!, in each mode by turns.
require "gvl_coz"
require "tmpdir"
require_relative "../support"

ROUNDS = 10
CHILDREN = 20

Dir.mktmpdir do |output|
  GvlCoz.config.output = output
  seconds = Hash.new { |all, mode| all[mode] = [] }
  (%i[off measure record experiment] * ROUNDS).each do |mode|
    GvlCoz.mode = mode
    CHILDREN.times { seconds[mode] << Bench.timed { Process.wait(fork { exit!(0) }) } }
  end
  GvlCoz.mode = :off
  puts JSON.generate(seconds.transform_values { |times| Bench.median(times) })
end
