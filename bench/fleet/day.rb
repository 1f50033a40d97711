# frozen_string_literal: true

require "gvl_coz"
require "gvl_coz/formats/file_index"
require_relative "../../test/support/made_up_app"
require_relative "../../test/support/made_up_segment"

# A made-up day of a fleet's segments, with a deploy at noon. A quarter of the hosts are in a folder of their own.
#
# Every file has its full size. Those outside each release's busiest hour have a hole between their ends, which saves
# 34 GB of disk. A command that read one through would name it as damaged, so a day small enough for that has none.
class FleetDay
  MIDNIGHT = Time.utc(2026, 5, 4).to_i
  SECONDS = 20
  EVERY = 300
  ON_EACH_HOST = 5
  PEAKS = [9, 15].freeze

  # About as many methods and distinct stacks as Solidus shows in that time.
  METHODS = 3000
  LABELS = 12
  QUERIES = 40

  attr_reader :segment

  # `recording` is the path of one process's real recording, to use in place of the made-up one.
  def initialize(recording = nil)
    @random = Random.new(1)
    @segment = MadeUpSegment.new(recording ? File.binread(recording) : app.to_s)
  end

  def write(folder, processes)
    @holes = @segment.middle_bytes * (86_400 / EVERY) * (processes / 4) > GvlCoz.const_get(:FileIndex)::THOROUGH
    processes.times do |number|
      host = "web-#{number / ON_EACH_HOST}"
      own = File.join(folder, number < processes / 4 ? "quarter" : "rest", host)
      0.step(86_399, EVERY) { |start| write_one(own, start + @random.rand(EVERY - @segment.seconds), host, number) }
    end
  end

  private

  def write_one(folder, time, host, number)
    hour = (time / 3600).floor
    release = hour / 12
    load = PEAKS.include?(hour) ? 1 : 0.9 - (0.07 * (hour - PEAKS[release]).abs)
    @segment.write(folder, at: MIDNIGHT + time, host:, pid: (release * 1000) + number, release: "v#{release}", load:,
                           hollow: @holes && load < 1)
  end

  def app
    middleware = Array.new(60) { library_frame }
    kinds = Array.new(LABELS) do |label|
      action = [*middleware, "Shop#{label}Controller#show app/controllers/shop#{label}_controller.rb:4"]
      ["shop#{label}#show", Array.new(QUERIES) { |query| steps(action, query) }.flatten(1)]
    end
    MadeUpApp.new(seconds: SECONDS, cores: 8).threads(3, kinds.to_h).to_s
  end

  def steps(action, query)
    stack = [*action, "Model#{query}#load app/models/model#{query}.rb:7"] + Array.new(25) { library_frame }
    [[:run, 0.4, *stack], [:wait, 1.3, *stack, "PG::Connection#exec"]]
  end

  def library_frame
    number = @random.rand(METHODS)
    "Framework::Part#{number / 10}#step#{number} /gems/framework-8.0.0/lib/framework/part#{number / 10}.rb:#{number}"
  end
end
