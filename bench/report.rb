# frozen_string_literal: true

# How long the page for an hour of 16 processes takes to build and to open, and how large it is; and a plan.
# RATE sets each process's units a second. The files are made up, so that it need not take an hour.
$LOAD_PATH.unshift(File.expand_path("../lib", __dir__))
require_relative "support"
require_relative "report/hour_profile"
require_relative "report/hour_recording"
require_relative "../test/support/chromium"

RATE = Integer(ENV.fetch("RATE", 20))
FLEET = { "request" => 1..12, "job" => 13..16 }.freeze
LABELS = Array.new(100) { |number| "controller#{number / 5}#action#{number % 5}" }.freeze

def generate(kind, name)
  File.join(Bench::OUTPUT, name).tap do |path|
    File.open(path, "wb") do |file|
      FLEET.each { |point, pids| kind.new(point, LABELS, RATE).then { |one| pids.each { file << one.text(_1) } } }
    end
  end
end

def build(page, paths)
  cpu = -> { Process.times.then { |times| times.cutime + times.cstime } }
  before = cpu.call
  command = [RbConfig.ruby, "#{Bench::ROOT}/exe/gvl_coz", "report", "--no-source", "--html", page, *paths]
  seconds = Bench.timed { system("timeout", "600", *command, err: File::NULL, exception: true) }
  { build: seconds, cpu: cpu.call - before }
end

def opening(page)
  return unless Chromium.path

  browser = Chromium.new
  Bench.timed { browser.visit(page) }.tap { raise "#{page}: #{browser.complaints}" if browser.complaints.any? }
ensure
  browser&.close
end

FileUtils.mkdir_p(Bench::OUTPUT)
warn "report: making up an hour"
files = { "profile" => generate(HourProfile, "hour.jsonl"), "recording" => generate(HourRecording, "hour.gvlrec") }
runs = files.map do |name, path|
  warn "report: #{name}"
  page = File.join(Bench::OUTPUT, "hour-#{name}.html")
  times = Array.new(Bench.full? ? 5 : 1) { build(page, [path]) }.sort_by { |each| each[:build] }
  { name:, input: File.size(path) / 1e6, **times[times.size / 2], size: File.size(page) / 1e6, open: opening(page) }
end
plan = %W[#{RbConfig.ruby} #{Bench::ROOT}/exe/gvl_coz plan --rate 5000 --p95 300 --cores 8 #{files["recording"]}]
planning = Bench.timed { system("timeout", "600", *plan, out: File::NULL, exception: true) }
File.delete(*files.values) unless ENV["KEEP"] == "1"

Bench.table(["an hour of 16 processes", "file, MB", "build, s", "its CPU time, s", "page, MB", "open, s"],
            runs.map { |run| run.values.map { |value| value.is_a?(Float) ? value.round(2) : value || "no Chromium" } })
goals = { build: ["built in 10 s", 10], size: ["under 5 MB", 5], open: ["opens in 2 s", 2] }.map do |key, (goal, limit)|
  worst = runs.filter_map { |run| run[key] }.max
  { goal: "an hour's page: #{goal}", measured: worst&.round(2) || "not measured", met: worst&.<=(limit) }
end
goals << { goal: "an hour's plan in 10 s", measured: planning.round(2), met: planning <= 10 }
Bench.goals(goals)
Bench.save("report", rate: RATE, runs:, goals:)
