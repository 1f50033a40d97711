# frozen_string_literal: true

require_relative "../analysis/fleet_history"
require_relative "../analysis/segment_sample"
require_relative "../formats/file_format"
require_relative "../formats/file_index"
require_relative "../formats/recording/reader"
require_relative "../formats/releases"
require_relative "../reports/findings"
require_relative "../reports/fleet_findings"
require_relative "../support/figures"
require_relative "../values/rows"

module GvlCoz
  module CLI
    # The files that a command reads in full, out of those that it was given and those in its folders.
    class Selection
      # So many skipped files are named in the warning. The JSON has them all.
      NAMED = 3

      # `fleet` is FleetFindings where the recordings are a sample of a fleet's segments, and otherwise nil.
      attr_reader :profiles, :recordings, :fleet, :release

      class << self
        def of(paths, since: nil, release: nil) = new(index(paths), since:, release:)

        # Recordings cannot be read where the extension is not supported, but a profile that is named can.
        def index(paths)
          Extension.require_support if paths.any? { |path| File.directory?(path) || recording?(path) }
          FileIndex.new(paths)
        end

        # One that has lost its first note is still no profile.
        def recording?(path)
          magic = RecordingFile::Reader::MAGIC
          FileFormat::RECORDING.match?(path) || (File.file?(path) && File.binread(path, magic.size) == magic)
        rescue SystemCallError
          false # The profile's reader names the cause.
        end
      end

      # `release` is a name or the start of one. With `earlier`, it is the release before that one which is used.
      def initialize(index, since: nil, release: nil, earlier: false)
        @index = index
        @wanted = release
        @notes = []
        @skipped = index.skipped
        cards = recent(since)
        @recordings, @profiles = index.unknown.partition { |path| Selection.recording?(path) }
        segments = cards.select(&:scheduled?)
        if segments.size > 1 || segments.any? { |card| !index.named?(card.path) }
          sample(Analysis::FleetHistory.new(segments), cards - segments, release, earlier)
        else
          take(cards, release, earlier)
        end
      end

      def paths = profiles + recordings

      # Profiles that were only found in a folder are passed over, if there is anything else.
      def as_recordings = recordings.empty? ? profiles : recordings + profiles.select { |path| @index.named?(path) }

      def findings(more = [], **found) = Reports::Findings.new(**found, warnings: warnings + more, fleet:, skipped:)

      # For RecordingFile::Reader.of.
      def reading = { release: (release if @wanted), census: fleet&.census }.compact
      def skipped = @skipped.map { |file| { path: Text.valid(file.path), reason: file.reason } }

      def warnings
        notes = @notes + fleet&.notes.to_a
        notes.unshift(["skipped_files", skipped_words]) if @skipped.any?
        notes.map { |code, message| ReportWarning.new(code, message) }
      end

      private

      def recent(since)
        cards = @index.cards
        if cards.empty? && @index.unknown.empty?
          raise FileError, "there is no recording or profile to read#{". #{skipped_words}" if @skipped.any?}"
        end
        return cards if since.nil? || cards.empty?

        cards.select { |card| card.from >= since }.tap do |kept|
          last = Figures.moment(cards.map(&:from).max)
          raise Error, "no file began since #{Figures.moment(since)}: the latest began at #{last}" if kept.empty?
        end
      end

      def named_profile?(card) = card.kind == :profile && @index.named?(card.path)

      # It was asked for, and says nothing of its release.
      def loose?(card) = named_profile?(card) && card.release.nil?

      def skipped_words
        reasons = @skipped.first(NAMED).map(&:reason)
        reasons << "and #{@skipped.size - NAMED} more, which `gvl_coz report --json` lists" if @skipped.size > NAMED
        "Skipped #{Text.count(@skipped.size, "damaged or foreign file")}: #{reasons.join("; ")}."
      end

      def take(all, wanted, earlier)
        loose, cards = all.partition { |card| loose?(card) }
        @profiles.concat(loose.map(&:path))
        names = cards.sort_by(&:from).reverse.map(&:release).uniq
        @release = release_among(names, wanted, earlier)
        @notes << Releases.warning(@release, names) if names.size > 1 && !wanted
        cards.each { |card| (card.kind == :profile ? @profiles : @recordings) << card.path if card.release == @release }
      end

      def release_among(names, wanted, earlier)
        name = wanted ? Releases.find(wanted, names) : names.first
        earlier ? names.fetch(names.index(name).to_i + 1) { raise Releases.none_before(name) } : name
      end

      def sample(history, others, wanted, earlier)
        chosen = choose(history, wanted, earlier)
        @release = chosen.name
        sample = Analysis::SegmentSample.new(chosen.busiest)
        @skipped += sample.skipped
        raise FileError, "no segment of the busiest period can be read. #{skipped_words}" if sample.cards.empty?

        long_waits, rest = others.partition { |card| card.kind == :long_wait }
        leave_out(rest)
        @recordings = sample.cards.map(&:path)
        @fleet = Reports::FleetFindings.new(history, chosen, sample.cards, long_waits)
      end

      def choose(history, wanted, earlier)
        name = Releases.find(wanted, history.releases.map(&:name).reverse) if wanted
        chosen = wanted ? history.releases.find { |release| release.name == name } : history.latest #: untyped
        earlier ? history.before(chosen) || raise(Releases.none_before(chosen.name)) : chosen
      end

      # A named profile of the same release is reported beside the segments, as it is beside any recording.
      def leave_out(cards)
        beside, rest = cards.partition { |card| named_profile?(card) && [nil, release].include?(card.release) }
        @profiles.concat(beside.map(&:path))
        RecordingFile::Reader.of(@recordings) # A named file that cannot be read is an error.
        names = (@recordings + rest.map(&:path)).map { |path| Text.valid(File.basename(path)) }
        return if names.empty?

        listed = [*names.first(NAMED), *("#{names.size - NAMED} more" if names.size > NAMED)].join(", ")
        @notes << ["not_segments", "Only the segments were used, and not #{listed}. To read one, give it by itself."]
      end
    end
  end
end
