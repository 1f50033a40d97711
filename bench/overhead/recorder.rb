# frozen_string_literal: true

# Nanoseconds added to a cycle by blame, by the recorder and by other tracers. Only the loop is timed,
# not what a tool does when it stops.
require "gvl_coz"
require "tmpdir"
require_relative "cycle"

rounds, *peers = ARGV
peers.each { |peer| require peer }
FOLDER = Dir.mktmpdir
at_exit { FileUtils.remove_entry(FOLDER) }

def timed_inside
  time = nil
  yield -> { time = on_new_thread { cycle_time(20_000) } }
  time
end

def started(**options)
  GvlCoz.start(**options)
  timed_inside(&:call).tap { GvlCoz.stop }
end

def recorded(**options) = timed_inside { |work| GvlCoz.record(output: "#{FOLDER}/out.gvlrec", **options) { work.call } }

tools = { "bare" => -> { timed_inside(&:call) }, "timers" => -> { started }, "blame" => -> { started(blame: true) },
          "recording" => -> { recorded(stacks: false) }, "with stacks" => -> { recorded },
          "vernier" => -> { timed_inside { |work| Vernier.profile(interval: 1000) { work.call } } },
          "gvl-tracing" => -> { timed_inside { |work| GvlTracing.start("#{FOLDER}/trace.json") { work.call } } } }
tools = tools.except(*(%w[vernier gvl-tracing] - peers))
puts JSON.generate(added_times(tools, Integer(rounds)) { |round|
  { "blame, on top" => round["blame"] - round["timers"] }
})
