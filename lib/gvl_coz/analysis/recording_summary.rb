# frozen_string_literal: true

require_relative "measurements"
require_relative "../formats/recording/succession"
require_relative "../formats/recording/track"
require_relative "../values/histogram"

module GvlCoz
  module Analysis
    # What a report says of the recorded processes, besides their threads and blame.
    class RecordingSummary
      # The page draws a timeline for each, so more make it larger and slower to write.
      WAITS_LISTED = 5

      # `start` and `time`, its length, are nanoseconds on its track's clock.
      Wait = Struct.new(:track, :thread, :start, :time, :label)

      def initialize(tracks, timebase)
        @tracks = tracks
        @timebase = timebase
        @lengths = tracks.map do |track|
          recorder = track.all_threads.find { |thread| thread.name == RecordingFile::Track::RECORDER_NAME }
          track.timeline.lengths(recorder&.number)
        end
      end

      def measurements
        @measurements ||= begin
          histograms = @lengths.map { |lengths| lengths.first(2).map { |counts| Histogram.new(counts).to_h.to_a } }
          Measurements.new(@tracks.map { |track| process(track) }, units, histograms)
        end
      end

      # Longest first. Threads that waited through the same stall count as one.
      def worst_waits
        @worst_waits ||= long_waits.each_with_object([]) do |wait, chosen|
          chosen << wait if chosen.size < WAITS_LISTED && chosen.none? { |other| overlap?(wait, other) }
        end
      end

      def describe(wait)
        track = wait.track
        at = @timebase.convert(wait.start, from: :monotonic, to: :profile, process: track.header.to_h)
        { host: track.host, pid: track.pid, thread: wait.thread.name, label: wait.label, at: at / 1e9,
          seconds: wait.time / 1e9 }
      end

      def to_h = measurements.to_h.merge(worst_waits: worst_waits.map { |wait| describe(wait) })

      private

      def process(track)
        threads = track.threads.map { |thread| thread.times.to_h.transform_keys(&:to_s).merge("id" => thread.id) }
        Measurements.process(track.header.to_h, [track.wall_start / 1e9, track.seconds, track.visits.keys],
                             threads, track.timeline.losses)
                    .tap { |process| process.children = track.children.size if track.is_a?(RecordingFile::Succession) }
      end

      def units
        rows = @tracks.flat_map do |track|
          track.timeline.unit_times.flat_map do |point, label, *sums|
            [nil, *track.name("labels", label)].map { |name| [[track.name("points", point), name], sums] }
          end
        end
        rows.group_by(&:first).map { |names, same| unit(names, same.map(&:last).transpose.map(&:sum)) }
      end

      def unit(names, sums)
        count, *parts = sums
        Measurements::Unit.new(*names, count, parts.first(3).sum / 1e9, *parts.map { |time| time / 1e9 })
      end

      def long_waits
        all = @tracks.zip(@lengths).flat_map do |track, lengths|
          threads = track.threads.to_h { |thread| [thread.number, thread] }
          lengths.last.filter_map do |number, start, length, label|
            Wait.new(track, threads[number], start, length, track.name("labels", label)) if threads.key?(number)
          end
        end
        all.sort_by { |wait| [-wait.time, wait.start] }
      end

      def overlap?(one, other)
        one.track == other.track && one.start < other.start + other.time && other.start < one.start + one.time
      end
    end
  end
end
