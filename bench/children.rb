# frozen_string_literal: true

# A recording of many short-lived children: its size, and its predictions against really making each change.
require "gvl_coz"
require_relative "support"

JOBS, TURNS = Bench.full? ? [2000, 8] : [300, 3]
JOBS_IN_A_TURN = 100
CHANGES = { "query in half the time" => [{ speedup: { "region:query" => 0.5 } }, [1, "query"]],
            "render in half the time" => [{ speedup: { "region:render" => 0.5 } }, [1, "render"]],
            "a second parent" => [{ processes: 2 }, [2]] }.freeze

def record(at_once)
  path = File.join(Bench::OUTPUT, "children-#{at_once}.gvlrec")
  system(RbConfig.ruby, "#{Bench::ROOT}/exe/gvl_coz", "record", "-o", path, "--", RbConfig.ruby,
         "#{__dir__}/children/program.rb", JOBS.to_s, at_once.to_s, "1", %i[out err] => File::NULL, exception: true)
  [GvlCoz::Recording.load(path), File.size(path) / JOBS]
end

def rate(*arguments) = Bench.child("children/program.rb", JOBS_IN_A_TURN, *arguments, limit: 60).fetch(:rate)
def real_gain(at_once, change) = Bench.median(Array.new(TURNS) { (rate(at_once, *change) / rate(at_once, 1)) - 1 })
def percent(fraction) = fraction ? format("%+.0f%%", fraction * 100) : "inconclusive"

Bench.build
sizes = []
cells = [1, 2].flat_map do |at_once|
  recording, size = record(at_once)
  sizes << size
  CHANGES.select { |_name, (asked, _)| at_once == 1 || asked[:speedup] }.map do |name, (asked, change)|
    { at_once:, name:, real: real_gain(at_once, change), predicted: recording.what_if(**asked).throughput.change }
  end
end

Bench.table(["children at once", "change", "real", "predicted"],
            cells.map { |cell| [cell[:at_once], cell[:name], percent(cell[:real]), percent(cell[:predicted])] })
within = cells.count { _1[:predicted] && (_1[:predicted] - _1[:real]).abs <= [0.08, 0.15 * _1[:real].abs].max }
goals = [{ goal: "every prediction within 8 points or 15%", measured: "#{within} of #{cells.size}",
           met: within == cells.size },
         { goal: "a child takes under 4 KB of the file", measured: "#{sizes.max} bytes", met: sizes.max < 4096 }]
Bench.goals(goals)
Bench.save("children", cells:, sizes:, goals:)
