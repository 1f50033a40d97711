# frozen_string_literal: true

# The time and memory that the commands take on a day of segments from 100 processes, and on a quarter of them.
# SEGMENT names a real recording of one process to make the day from, and PROCESSES sets their number.
$LOAD_PATH.unshift(File.expand_path("../lib", __dir__))
require_relative "support"
require_relative "fleet/day"

PROCESSES = Integer(ENV.fetch("PROCESSES", 100))
DAY = File.join(Bench::OUTPUT, "fleet")
PRINTED = File.join(Bench::OUTPUT, "fleet.out")
COMMANDS = { "report" => ["report", "--json", "--no-source", "--html", File.join(Bench::OUTPUT, "fleet.html")],
             "whatif" => ["whatif", "--json"], "diff" => ["diff", "--json"] }.freeze

# Megabytes resident in it and all under it. What they share counts once for each, so this errs high.
def resident(pid)
  children = Dir["/proc/#{pid}/task/*/children"].flat_map { File.read(_1).split }
  (File.read("/proc/#{pid}/status")[/VmRSS:\s*(\d+)/, 1].to_i / 1024.0) + children.sum { resident(_1) }
rescue SystemCallError
  0
end

def measure(arguments)
  command = ["timeout", "--foreground", "300", RbConfig.ruby, "#{Bench::ROOT}/exe/gvl_coz", *arguments]
  peak = 0
  seconds = Bench.timed do
    waiter = Process.detach(spawn(*command, out: PRINTED))
    peak = [peak, resident(waiter.pid)].max until waiter.join(0.05)
    raise "gvl_coz #{arguments.join(" ")} failed" unless waiter.value.success?
  end
  { seconds: seconds.round(1), peak: peak.round }
end

# How far the fleet's rate is from the truth.
def error(truth)
  printed = JSON.parse(File.read(PRINTED))
  raise "files were skipped" if printed["warnings"].any? { _1["code"] == "skipped_files" }

  (((printed["fleet"] || printed["after"]).dig("busiest", "points", 0, "rate") / truth) - 1).round(4)
end

begin
  warn "fleet: making up a day"
  FileUtils.rm_rf(DAY)
  day = FleetDay.new(ENV.fetch("SEGMENT", nil)).tap { _1.write(DAY, PROCESSES) }
  runs = { "#{DAY}/quarter" => PROCESSES / 4, DAY => PROCESSES }.flat_map do |folder, processes|
    files = Dir["#{folder}/**/*.gvlrec"]
    COMMANDS.map do |name, arguments|
      warn "fleet: #{name} on #{processes} processes"
      { command: name, processes:, files: files.size, input: (files.sum { File.size(_1) } / 1e9).round(1),
        **measure([*arguments, folder]), error: error(processes * day.segment.rate) }
    end
  end
ensure
  FileUtils.rm_rf(DAY) unless ENV["KEEP"] == "1"
end

Bench.table(["command", "processes", "files", "GB", "time, s", "peak memory, MB", "error in the rate"],
            runs.map(&:values))
slowest, largest = %i[seconds peak].map { |key| runs.map { _1[key] }.max }
growth = runs.group_by { _1[:command] }.values.map { |quarter, whole| whole[:seconds] / quarter[:seconds] }.max
goals = [{ goal: "a day of segments in under a minute", measured: "#{slowest} s", met: slowest < 60 },
         { goal: "and in under 1 GB", measured: "#{largest} MB", met: largest < 1000 },
         { goal: "4 times the files take at most 4 times as long", measured: growth.round(2), met: growth <= 4 }]
Bench.goals(goals)
Bench.save("fleet", runs:, goals:)
