# frozen_string_literal: true

require_relative "allocations"
require_relative "profile"
require_relative "recordings/batches"
require_relative "recordings/reader"
require_relative "recordings/summary"
require_relative "recordings/timebase"
require_relative "recordings/warnings"
require_relative "replay/engine"
require_relative "reports/labels"
require_relative "reports/sections"

module GvlCoz
  # All that the threads of one or more processes did with the GVL, for a while.
  class Recording
    def self.load(*paths)
      raise ArgumentError, "Recording.load needs at least one path" if paths.flatten.empty?

      Extension.require_support
      reader = Recordings::Reader.new
      paths.flatten.each { |path| reader.read_file(File.path(path)) }
      new { reader }
    end

    # The block reads the file, when that is first needed.
    def initialize(&read)
      @read = read
      @engines = {}
    end

    # Seconds from the first process's start to the last one's end.
    def duration = tracks.map { |track| to_profile_time(track.finish, track) }.max.to_i / 1e9

    def events = tracks.sum { |track| track.timeline.events }
    def dropped_events = tracks.sum(&:dropped)

    # How many units finished at each point, busiest first.
    def visits
      all = tracks.map(&:visits).reduce({}) { |sum, more| sum.merge(more) { |_point, one, other| one + other } }
      all.sort_by { |point, count| [-count, point] }.to_h
    end

    def points = @points ||= visits.keys.freeze

    def threads
      tracks.flat_map do |track|
        track.threads.map do |thread|
          Profile::ThreadRow.new(track.host, track.pid, thread.id, (thread.name if thread.named),
                                 *thread.times.to_h.values)
        end
      end
    end

    def blame = whole_blame.rows
    def long_holds = whole_blame.long_holds

    # Nil for a flight recorder's dump, or a process that was killed.
    def allocations
      counts = tracks.map { |track| track.ending&.fetch("allocations", nil) }.compact
      return if counts.empty?

      times = Allocations.new({}, gc: threads.map(&:gc).sum(0.0), gc_waited: whole_blame.gc_waited)
      counts.reduce(times) { |sum, more| sum + Allocations.new(more, gc: 0.0, gc_waited: 0.0) }
    end

    def warnings
      (reader.warnings + Recordings::Warnings.for(tracks)).map { |code, message| Profile::Warning.new(code, message) }
    end

    # Predicts by replay. The change is any of speedup: {target => fraction}, threads, processes, cores,
    # timeslice, load and isolate. `traffic` is :closed or :arrivals, to override what it would assume.
    def what_if(point: nil, label: nil, traffic: nil, scope: nil, seed: 0, **change)
      engine(point, traffic, scope).predict(Replay::Change.new(**change), label:, seed:)
    end

    # Every target, best first within each point. Yields after each replay, with how many that point needs.
    def ranking(by: nil, point: nil, traffic: nil, scope: nil, seed: 0, &progress)
      (point ? [point] : points).flat_map { |each| engine(each, traffic, scope).ranking(by:, seed:, &progress) }
    end

    # How many threads to run.
    def sizing(point: nil, traffic: nil, scope: nil, seed: 0) = engine(point, traffic, scope).sizing(seed:)

    # Writes a timeline for :firefox or :perfetto. `from` and `to` are seconds since the recording began.
    def export(output, format:, from: nil, to: nil, force: false)
      require_relative "exports/export"
      Exports::Export.new(tracks, timebase, from:, to:).write(output, format, warnings.map(&:message), force:)
    end

    # The JSON report, without the predictions that `gvl_coz report` adds by replay.
    def to_h
      { format: "gvl_coz.report", version: 1, predictions: [], ranking: [], **Reports::Sections.contention_to_h(self),
        dropped_events:, warnings: warnings.map(&:to_h), **summary.to_h }
    end

    def to_s
      sections = Reports::Sections
      sections.join([sections.extent(self)], *Reports::Labels.sections(measurements), *sections.contention(self),
                    sections.allocations(allocations), sections.warnings(warnings))
    end

    # For gvl_coz's own reports; these may change. The JSON report has what they measure.
    def summary = @summary ||= Recordings::Summary.new(tracks, timebase)
    def measurements = summary.measurements
    def period(point) = Recordings::Batches.new(tracks, point).period { engine(point, nil, nil).seconds_per_unit(_1) }

    def inspect = "#<#{self.class}#{" #{duration.round(1)} s, points: #{points.inspect}" if @reader}>"

    private

    def engine(point, traffic, scope)
      raise Error, "there is nothing to predict. #{Analysis::Warnings::NO_POINTS}" if points.empty?

      point = Checks.point(point, points, "recording").to_s
      @engines[[point, traffic, scope]] ||= Replay::Engine.new(tracks, point, traffic:, scope: Checks.globs(scope))
    end

    def reader = @reader ||= @read.call
    def tracks = @tracks ||= reader.tracks
    def timebase = @timebase ||= Recordings::Timebase.new(tracks.filter_map(&:header))
    def whole_blame = @whole_blame ||= Blame.new(tracks.map(&:blame_record))

    def to_profile_time(time, track)
      timebase.convert(time, from: :monotonic, to: :profile, process: track.header.to_h)
    end
  end
end
