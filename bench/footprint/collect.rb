# frozen_string_literal: true

# Profiles or records three threads that wander through so many stacks of one depth.
require "gvl_coz"
LINES = $LOADED_FEATURES.grep(%r{/lib/gvl_coz.*\.rb\z}).sum { |path| File.readlines(path).size }
require_relative "../support"

kind, depth, stacks, output = ARGV
SECONDS = 6
METHODS = 2000

# Each step calls the next that its route names.
class Walk
  METHODS.times do |number|
    class_eval <<~RUBY, __FILE__, __LINE__ + 1 # rubocop:disable Style/DocumentDynamicEvalDefinition -- only the name varies
      def step#{number}(route, level) = (name = route[level]) ? send(name, route, level + 1) : work
    RUBY
  end

  def work
    until_then = Bench.now + 0.0005
    nil while Bench.now < until_then
    sleep 0.001
  end
end

random = Random.new(1)
names = Array.new(METHODS) { |number| :"step#{number}" }
routes = Array.new([Integer(stacks), 5000].min) { names.sample(Integer(depth), random:) }
GvlCoz.start(blame: true)
running = if kind == "profile"
            GvlCoz.start_profile(replay: true,
                                 scope: "**/collect.rb")
          else
            GvlCoz.start_recording(output:)
          end
GC.disable
3.times { Thread.new { loop { GvlCoz.latency(:job) { Walk.new.step0(routes.sample, 0) } } } }
sleep SECONDS
stop = Bench.timed { running.stop }

# Holds are listed from a length of their own, so none means that all were shorter than that.
ours = GvlCoz.snapshot.long_holds.select { |hold| hold.holder.start_with?("gvl_coz") }
warn(*ours.map { |hold| [hold.longest, *hold.stack.first(6)].join("\n  ") }) if ENV["VERBOSE"]
puts JSON.generate(lines: LINES, stop:, longest_hold: ours.map(&:longest).max || 0.0)
