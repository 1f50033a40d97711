# frozen_string_literal: true

require_relative "firefox"
require_relative "markers"
require_relative "perfetto"
require_relative "pprof"
require_relative "../formats/file_format"
require_relative "../support/checks"
require_relative "../support/draft"
require_relative "../support/spool"

module GvlCoz
  module Exports
    # A range of a recording, on its way to a viewer's format.
    class Export
      FORMATS = { "firefox" => Firefox, "perfetto" => Perfetto }.freeze

      # Markers and samples. So many take 14 MB gzipped if most are regions, and more if most are waits.
      # Firefox Profiler fails at about 40 MB.
      MOST_ITEMS = 1_500_000

      # One process: its markers, a pid that no other has, and its monotonic time less profile time.
      Process = Struct.new(:markers, :pid, :name, :offset)

      # The range that is suggested leaves some room, since events are not spread evenly.
      FITTING_PERCENT = 90

      # Added to a pid that another process has. It is above any of Linux's, and leaves the real one readable.
      PID_STEP = 10_000_000

      def initialize(tracks, timebase, from:, to:, label: nil, scope: nil)
        @tracks = tracks
        @focus = { label: label && Text.valid(label.to_s), scope: Checks.globs(scope) }
        @timebase = timebase
        @length = tracks.map { |track| track.finish - offset(track) }.max.to_i
        @from = (Checks.seconds(from || 0, "from") * 1e9).round
        @to = to ? [(Checks.seconds(to, "to") * 1e9).round, @length].min : @length
        raise ArgumentError, "from (#{from || 0} s) must be before to (#{to} s)" if to && to <= from.to_f
        return if @from < @to

        raise Error, "there is nothing to export from #{@from / 1e9} s on: the recording lasts #{seconds(@length)} s"
      end

      # pprof's format is always compressed, and a timeline is if its name ends in .gz.
      def write(output, format, warnings, force:)
        name = format.to_s
        raise ArgumentError, "the format is firefox, perfetto or pprof" unless name == "pprof" || FORMATS.key?(name)

        path = File.path(output)
        FileFormat.refuse_to_overwrite(path, "export")
        name == "pprof" ? write_pprof(path, warnings) : write_timeline(path, FORMATS.fetch(name), warnings, force)
      end

      private

      def write_timeline(path, writer, warnings, force)
        check_size unless force
        spool = Spool.new
        save(path, path.end_with?(".gz")) { |io| writer.new(processes(spool), start, warnings).write(io) }
      ensure
        spool&.close
      end

      def write_pprof(path, warnings)
        profile = Pprof.new(start + @from, @to - @from, warnings, **@focus)
        @tracks.each { |track| profile.add(track, range(track)) }
        save(path, true) { |io| profile.write(io) }
      end

      def start = @timebase.convert(0, from: :profile, to: :wall, process: @tracks.fetch(0).header.to_h)
      def offset(track) = @timebase.convert(0, from: :profile, to: :monotonic, process: track.header.to_h)
      def range(track) = (@from + offset(track))..(@to + offset(track))
      def seconds(time) = (time / 1e9).round(3)

      def check_size
        count = @tracks.sum { |track| track.timeline.count(range(track).begin, range(track).end) }
        return if count <= MOST_ITEMS

        longest = (@to - @from) * MOST_ITEMS / count
        fitting = @from + (longest * FITTING_PERCENT / 100)
        raise Error, "this export is too large for the viewers: it has #{count} markers and samples, and they load " \
                     "about #{MOST_ITEMS}. Cut a range, such as --from #{seconds(@from)} --to #{seconds(fitting)}, " \
                     "or write it anyway with --force"
      end

      def processes(spool)
        taken = []
        several_hosts = @tracks.map(&:host).uniq.size > 1
        @tracks.map do |track|
          pid = track.pid
          pid += PID_STEP while taken.include?(pid)
          taken << pid
          name = "#{track.fact("program")} #{track.pid}#{" on #{track.host}" if several_hosts}"
          Process.new(Markers.new(track, range(track), spool, **@focus), pid, name, offset(track))
        end
      end

      def save(path, compressed, &write)
        return Draft.write(path, &write) unless compressed

        require "zlib"
        Draft.write(path) do |file|
          gzip = Zlib::GzipWriter.new(file)
          yield gzip
        ensure
          gzip&.finish
        end
      end
    end
  end
end
