# frozen_string_literal: true

# The time and memory that an export takes, as the recording grows.
require_relative "support"
require_relative "../test/support/endless_recording"

RELEASES = [400_000, 4_000_000].freeze
MEGABYTES = 200

Bench.build
input, output = %w[exports.gvlrec exports.out].map { File.join(Bench::OUTPUT, _1) }
runs = RELEASES.flat_map do |releases|
  EndlessRecording.write(input, releases)
  %w[firefox perfetto pprof].map do |format|
    warn "exports: #{releases} releases for #{format}"
    measured = Bench.child("exports/export.rb", "--format", format, "--force", "-o", output, input, limit: 900)
    { releases:, format:, **measured, size: File.size(output) / 1e6 }.tap { File.delete(output) }
  end
end
File.delete(input)

Bench.table(["releases", "format", "time, s", "peak memory, MB", "the export, MB"],
            runs.map { |run| run.values.map { _1.is_a?(Float) ? _1.round : _1 } })
peak = runs.map { _1[:peak] }.max
goals = [{ goal: "an export takes under #{MEGABYTES} MB", measured: "#{peak.round} MB", met: peak < MEGABYTES }]
Bench.goals(goals)
Bench.save("exports", runs:, goals:)
