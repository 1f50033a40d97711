# frozen_string_literal: true

require "gvl_coz"
require_relative "../support"

recording = nil
ranking = Bench.timed { (recording = GvlCoz::Recording.load(ARGV.fetch(0))).ranking(scope: "**/collect.rb") }
puts JSON.generate(ranking:, calls: recording.send(:results).tracks.first.stacks.size)
