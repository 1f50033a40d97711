# frozen_string_literal: true

require_relative "file_format"
require_relative "input_file"
require_relative "recording/ends"
require_relative "recording/reader"
require_relative "recording/sums"

module GvlCoz
  # What it takes to choose among many files. `kind` is :profile, :recording, or for a segment :scheduled or :long_wait.
  # `from` is in seconds since 1970, and `cpu` is what the process had used by then. Only a scheduled one has `sums`.
  FileCard = Struct.new(:path, :bytes, :kind, :release, :host, :pid, :cpu, :from, :sums)

  # Reading one raises FileError, with the file's name, if the file is of no use.
  class FileCard
    SEGMENTS = { "scheduled" => :scheduled, "long_wait" => :long_wait }.freeze

    # Bytes. A profile's header is its first line.
    LONGEST_HEADER = 64 * 1024

    # Seconds. A segment with less was stopped as it began, and shows no rate.
    SHORTEST = 0.01

    class << self
      # From a segment's two ends alone, unless `thorough` or it has children's parts. Any other is read through.
      def read(path, thorough:)
        raise FileError, "#{Text.valid(path)} is not a plain file" unless File.file?(path)

        card = of_ends(path)
        return card if card&.summed? && !thorough

        card.nil? && FileFormat::PROFILE.match?(path) ? of_profile(path) : read_through(path)
      rescue SystemCallError, EOFError => e
        raise FileError, "cannot read #{Text.valid(path)}: #{Files.cause(e)}"
      end

      # From its beginning alone. Nil if that does not say what the file is.
      def peek(path)
        return unless File.file?(path)

        start = InputFile.start(path, LONGEST_HEADER)
        return of_profile(path) if !start.start_with?(RecordingFile::Reader::MAGIC) && FileFormat::PROFILE.match?(path)

        RecordingFile::Ends.header_in(start)&.then { |header| of_header(path, File.size(path), header, nil) }
      rescue SystemCallError, FileError
        nil # Its reader names the cause.
      end

      # One that the user named is used as far as it can be read, as it would be by itself.
      def read_through(path, whole: true)
        reader = RecordingFile::Reader.of([path])
        damage = reader.warnings.find { |code, _message| %w[cut_off damaged_records].include?(code) }
        raise FileError, damage.last.sub(/; [^;]*\z/, "") if damage && whole

        parents, children = generations(reader.tracks_in(path))
        tracks = parents + children
        card = of_header(path, File.size(path), tracks.fetch(0).header.to_h, nil)
        card.kind = :recording if !parents.one? || reader.warnings.assoc("several_releases") # Files joined end to end.
        card.scheduled? ? with_sums(card, tracks, whole) : card
      end

      private

      def of_ends(path)
        File.open(path, "rb") do |file|
          ends = RecordingFile::Ends.new(file)
          header = ends.header or next
          ending = ends.ending
          sums = RecordingFile::Sums.of_note(ending) if ending&.dig("sums", "forks").to_i.zero?
          of_header(path, file.size, header, sums)
        end
      end

      # Those with no parent among them, and the rest. A child may well begin to record before its parent does.
      def generations(tracks)
        pids = tracks.to_set(&:pid)
        tracks.partition { |track| !pids.include?(track.fact("parent")) }
      end

      def with_sums(card, tracks, whole)
        name = Text.valid(card.path)
        raise FileError, "#{name} has no end: it is cut off, or still being written" if whole && !tracks[0]&.ending

        card.bytes = [card.bytes, tracks.flat_map(&:blocks).sum(&:bytesize)].max # It may be gzipped.
        card.sums = RecordingFile::Sums.of_family(tracks)
        card.summed? ? card : raise(FileError, "#{name} has nothing recorded in it")
      end

      def of_header(path, bytes, header, sums)
        from = (header["wall_ns"] + header["from"] - header["monotonic_ns"]) / 1e9
        release, host = header.values_at("release", "host").map { |name| name && -name }
        new(path, bytes, SEGMENTS.fetch(header["segment"], :recording), release, host, header["pid"], header["cpu"],
            from, sums)
      end

      def of_profile(path)
        line = Text.valid(InputFile.start(path, LONGEST_HEADER)[/\{.*/n].to_s)
        header = JSON.parse(line)
        release, wall = header.values_at("release", "wall")
        raise JSON::ParserError unless header["format"] == FileFormat::PROFILE.format && (0..1e11).cover?(wall)

        FileFormat::PROFILE.check_version(header["version"], Text.valid(path))
        new(path, File.size(path), :profile, (release if release.is_a?(String)), nil, nil, nil, wall.to_f, nil)
      rescue JSON::ParserError
        raise FileError, "#{Text.valid(path)} does not begin as a gvl_coz profile does"
      end
    end

    def scheduled? = kind == :scheduled
    def summed? = scheduled? && sums&.seconds.to_f >= SHORTEST
    def to = from + Float(sums.seconds)
    def middle = (from + to) / 2
  end
  private_constant :FileCard
end
