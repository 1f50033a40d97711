# frozen_string_literal: true

# Times switches of mode beside five busy threads, in a process that has loaded the collectors as a server does.
require "gvl_coz"
require "tmpdir"
require_relative "../support"

MODES = %i[measure record off experiment off].freeze
ROUNDS = 6

Dir.mktmpdir do |output|
  GvlCoz::Middleware.new(nil, output:)
  GvlCoz.config.output = output
  busy = Array.new(5) { Thread.new { loop { nil } } }
  seconds = (MODES * ROUNDS).map { |mode| Bench.timed { GvlCoz.mode = mode }.tap { sleep 0.1 } }
  busy.each(&:kill)
  puts JSON.generate(median: Bench.median(seconds), longest: seconds.max)
end
