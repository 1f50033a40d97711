# frozen_string_literal: true

require_relative "../support/parts"

module GvlCoz
  # All that the threads of one or more processes did with the GVL, for a while. Replay loads at the first question.
  class Recording
    def self.load(*paths)
      raise ArgumentError, "Recording.load needs at least one path" if paths.flatten.empty?

      Extension.require_support
      Parts.load("formats/recording/reader")
      reader = RecordingFile::Reader.of(paths.flatten)
      new { reader }
    end

    # The block reads the file, when that is first needed.
    def initialize(&read)
      @read = read
      @diagnoses = {}
    end

    # Seconds from the first process's start to the last one's end.
    def duration = results.duration
    def events = results.events
    def dropped_events = results.dropped_events

    # How many units finished at each point, busiest first.
    def visits = results.visits
    def points = results.points
    def threads = results.threads
    def blame = results.blame.rows
    def long_holds = results.blame.long_holds

    # Nil for a flight recorder's dump, or a process that was killed.
    def allocations = results.allocations
    def warnings = results.warnings

    # Predicts by replay. The change is any of speedup: {target => fraction}, threads, processes, cores,
    # timeslice, load, isolate, pool and unlock. `traffic` is :closed or :arrivals, to override what it would assume.
    def what_if(point: nil, label: nil, traffic: nil, scope: nil, seed: 0, **change)
      results.engine(point, traffic, scope).predict(Replay::Change.new(**change), label:, seed:)
    end

    # Every target, best first within each point. Yields after each replay, with how many that point needs.
    # With a label, the best is by default what would most shorten the mean latency of those units.
    def ranking(by: nil, point: nil, label: nil, traffic: nil, scope: nil, seed: 0, &progress)
      (point ? [point] : points_with(label)).flat_map do |name|
        results.engine(name, traffic, scope).ranking(by:, label:, seed:, &progress)
      end
    end

    # What limits each point, the worst first within each, with its cure.
    def causes(point: nil, **assumed) = (point ? [point] : points).flat_map { diagnosis(_1, **assumed).causes }

    # Up to three changes to code for each point, and as many for each of its labels.
    def fixes(point: nil, label: nil, **assumed)
      label &&= Text.valid(label.to_s)
      having = points_with(label)
      (point ? [point] : having).flat_map { |name| diagnosis(name, **assumed).fixes(label) }
    end

    # How many threads to run.
    def sizing(point: nil, traffic: nil, scope: nil, seed: 0)
      Parts.load("diagnosis/sizing")
      Sizing.new(results.engine(point, traffic, scope).thread_counts(seed:))
    end

    # The cheapest hosts, processes and threads for `rate` units a second with a `p95` in seconds, on hosts of so many
    # `cores`. The goal may also have `memory` in GB, `connections`, `price` and `spare`, which is a fraction.
    def plan(rate:, p95:, cores:, point: nil, label: nil, traffic: nil, scope: nil, seed: 0, **goal)
      Parts.load("results/plan")
      asked = Planning::Goal.new(rate:, p95:, cores:, **goal)
      label &&= Text.valid(label.to_s)
      having = points_with(label)
      engine = results.engine(point || having.first, traffic, scope)
      planner = Planning::Planner.new(engine.fleet, asked, label:, seed: Checks.seed(seed))
      Plan.new(planner, warnings, other_points: point ? [] : having.drop(1))
    end

    # Writes a timeline for :firefox or :perfetto, or sums by stack for :pprof. `from` and `to` are seconds since the
    # recording began. `label` keeps only the units that have it, and `scope` only the frames in those files.
    def export(output, format:, from: nil, to: nil, force: false, label: nil, scope: nil)
      Parts.load("exports/export")
      Native::Timeline.spilling(Files.temporary_folder) do
        points_with(label) if label
        export = Exports::Export.new(results.tracks, results.timebase, from:, to:, label:, scope:)
        export.write(output, format, warnings.map(&:message), force:)
      end
    end

    # The JSON report, without the predictions that `gvl_coz report` adds by replay.
    def to_h = Parts.load("reports/json_report").then { Reports::JsonReport.measured(self) }
    def to_s = Parts.load("reports/text_report").then { Reports::TextReport.measured(self) }

    # For gvl_coz's own reports; these may change. The JSON report has what they measure.
    def summary = results.summary
    def tracks = results.tracks
    def census(point) = results.tracks.first&.census&.[](point)
    def measurements = summary.measurements
    def period(point, label = nil) = results.period(point, label)
    def points_with(label) = label ? measurements.points_with(label, "recording") : points

    def diagnosis(point, by: nil, traffic: nil, scope: nil, seed: 0)
      Parts.load("diagnosis/point_diagnosis")
      engine = results.engine(point, traffic, scope)
      @diagnoses[[engine, by, seed]] ||= Diagnosis::PointDiagnosis.new(engine.fleet.point, engine, by:, seed:) do
        Parts.load("diagnosis/measured_limits").then { Diagnosis::MeasuredLimits.new(self, engine.fleet.point) }
      end
    end

    def inspect = "#<#{self.class}#{" #{duration.round(1)} s, points: #{points.inspect}" if @results}>"

    private

    def results
      @results ||= Parts.load("replay/recording_results").then { Replay::RecordingResults.new(@read.call) }
    end
  end
end
