# frozen_string_literal: true

require "json"
require_relative "shared_calls"
require_relative "successions"
require_relative "track"
require_relative "../file_format"
require_relative "../file_runs"
require_relative "../input_file"
require_relative "../releases"
require_relative "../../support/spool"

module GvlCoz
  module RecordingFile
    # Reads recording files into tracks, one for each process that wrote to them.
    class Reader
      MAGIC = "#{FileFormat::RECORDING.format}\0".b.freeze
      HEADER = "a18CaQ<VV"
      HEADER_BYTES = 36

      # A chunk that claims more is damaged, and is not read into memory.
      LARGEST_CHUNK = 64 * 1024 * 1024

      # Read at a time while looking for the next chunk after a damaged one.
      SEARCH_BYTES = 4096

      # Enough of a file's start to tell a profile by.
      START_BYTES = 200

      # Times the file's size that may be read in chunks that fail their checksums.
      MOST_WASTE = 8

      # Bytes. The rest of a long recording's events wait in a temporary file.
      EVENTS_IN_MEMORY = 16 << 20

      attr_reader :warnings

      # With a `census` for each point, the files are segments that stand for a fleet.
      def self.of(paths, warnings = [], release: nil, census: nil)
        reader = new(warnings, census:)
        paths.each { |path| reader.read_file(File.path(path)) }
        reader.keep_release(release)
        reader
      end

      def initialize(warnings = [], only: nil, census: nil)
        @warnings = warnings
        @census = census
        @only = only
        @tracks = {}
        @files = {}
        @streams = {}
        @shared = SharedCalls.new
        @spool = Spool.new(EVENTS_IN_MEMORY)
        @wasted = 0
      end

      def tracks = @tracks.values.select(&:header).sort_by(&:wall_start)

      # The same, but with each succession of short children as one.
      def workloads
        census = @census or return Successions.new(tracks, @shared).to_a
        @files.keys.flat_map { |path| Successions.new(tracks_in(path), @shared).to_a }.each { _1.census = census }
      end

      # Two releases are two programs, so all but one are dropped. By default that is the last to begin.
      def keep_release(wanted)
        names = tracks.reverse.map(&:release).uniq
        kept = wanted && names.include?(wanted) ? wanted : names.first
        return if names.size < 2

        @tracks.select! { |_stream, track| track.release == kept }
        @warnings << Releases.warning(kept, names)
      end

      def tracks_in(path) = @files.fetch(path).keys.filter_map { |stream| @tracks[stream] }.select(&:header)

      # Dumps of one recording have the same track, and so the same times, however far apart they were made.
      def runs
        paths = @files.size > 1 && !@census ? @files.keys : []
        @runs ||= FileRuns.new(paths.flat_map { |path| tracks_in(path).map { |track| part(path, track) } })
      end

      def read_file(path)
        @streams = @files[path] ||= {}
        InputFile.open(path, @warnings) do |file, name|
          raise Errno::EISDIR if file.stat.directory?
          raise FileError, "#{name} is not a plain file: save the recording to one" unless file.stat.file?

          read(file, name)
        end
      end

      # Takes anything with `size` and `pread`.
      def read(file, name)
        check_start(file, name)
        damaged = []
        offset = sound = @wasted = 0
        while offset < file.size
          size = read_chunk(file, offset, name)
          sound += 1 if size
          damaged << offset unless size
          offset = size ? offset + size : next_chunk(file, offset + 1)
        end
        if sound.zero? || (!@only && @tracks.each_value.none?(&:header))
          raise FileError,
                "#{name} is damaged or cut off: none of it can be read"
        end

        report_damage(name, damaged, damaged.any? && next_chunk(file, damaged.last + 1) == file.size)
      end

      private

      def part(path, track)
        finish = track.ending&.fetch("at", nil) || track.outline.finish
        from, to = [track.start, finish].map { |time| (time - track.start + track.wall_start) / 1e9 }
        FileRuns::Part.new(path, from, to, track.host, track.pid, track.fact("parent"))
      end

      def check_start(file, name)
        raise FileError, "#{name} is empty: the program wrote no recording" unless file.size.positive?
        raise FileError, "#{name} is larger than 4 GB: record for less time" if file.size > InputFile::LARGEST

        start = file.pread(START_BYTES, 0)
        return if start.start_with?(MAGIC) || MAGIC.start_with?(start)

        hint = ": it is a profile, from `gvl_coz run`" if start.include?(FileFormat::PROFILE.format)
        raise FileError, "#{name} is not a gvl_coz recording#{hint}"
      end

      # Returns its size, or nil if it is damaged.
      def read_chunk(file, offset, name)
        header = file.pread(HEADER_BYTES, offset).unpack(HEADER) #: untyped
        magic, version, kind, stream, size, checksum = header
        return unless magic == MAGIC && checksum && size.between?(1, LARGEST_CHUNK)
        return if offset + HEADER_BYTES + size > file.size
        return HEADER_BYTES + size if @only && stream != @only

        payload = file.pread(size, offset + HEADER_BYTES)
        return count_waste(size, file, name) unless Native.checksum(payload) == checksum

        FileFormat::RECORDING.check_version(version, name)
        @streams[stream] = true
        HEADER_BYTES + size if (@tracks[stream] ||= Track.new(@shared, @spool)).accept?(kind, payload)
      end

      # Damaged chunks can claim to overlap, and checking them all would take the square of the file's size.
      def count_waste(size, file, name)
        @wasted += size
        raise FileError, "#{name} is too badly damaged to read" if @wasted > MOST_WASTE * file.size
      end

      def next_chunk(file, offset)
        while offset < file.size
          found = file.pread(SEARCH_BYTES + MAGIC.size, offset).index(MAGIC)
          return offset + found if found

          offset += SEARCH_BYTES
        end
        file.size
      end

      def report_damage(name, damaged, at_end)
        if at_end
          @warnings << ["cut_off",
                        "#{name} ends in the middle of a chunk (byte #{damaged.pop}); all before it was read."]
        end
        return if damaged.empty?

        @warnings << ["damaged_records", "#{name} has #{Text.count(damaged.size, "unreadable chunk")}, from byte " \
                                         "#{damaged.first}; they were skipped."]
      end
    end
  end
end
