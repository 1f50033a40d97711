# frozen_string_literal: true

require_relative "progress_line"
require_relative "../formats/file_format"
require_relative "../formats/recording/excerpt"
require_relative "../formats/recording/reader"
require_relative "../reports/findings"
require_relative "../reports/full_replay_findings"
require_relative "../results/profile"
require_relative "../results/recording"

module GvlCoz
  module CLI
    # Reads the profiles and recordings that a command was given.
    module Inputs
      # In bytes. The analysis of a long profile is mostly tight loops.
      WORTH_COMPILING = 4 << 20

      # A full report is about a hundred replays. Past the first number of events, they are of an excerpt of the second.
      MOST_EVENTS = 2_000_000
      EXCERPT_EVENTS = 600_000

      class << self
        def compile_for(paths)
          RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable) && paths.sum { File.size?(_1).to_i } > WORTH_COMPILING
        end

        def findings(paths, by: nil)
          compile_for(paths)
          recordings, profiles = paths.partition { |path| recording?(path) }
          ProgressLine.painting do |line|
            line&.paint("gvl_coz: reading")
            profile = Profile.load(*profiles) if profiles.any?
            replay = replay(recordings, profile:, by:) { |text| line&.paint("gvl_coz: #{text}") } if recordings.any?
            Reports::Findings.new(profile:, replay:, by:)
          end
        end

        # Yields a line of progress now and then.
        def replay(paths, profile: nil, by: nil, most_events: MOST_EVENTS, &progress)
          recording = Recording.load(*paths)
          fraction = [EXCERPT_EVENTS, most_events].min.fdiv(recording.events) if recording.events > most_events
          excerpt = fraction && Recording.new { RecordingFile::Excerpt.new(paths, fraction) }
          rivals = profile&.ranking(by:).to_a.group_by(&:point).transform_values { |ranks| ranks.map(&:target) }
          Reports::FullReplayFindings.new(recording, excerpt, by:, rivals:, &progress)
        end

        def load(path) = recording?(path) ? Recording.load(path) : Profile.load(path)

        # One that has lost its first note is still no profile.
        def recording?(path)
          magic = RecordingFile::Reader::MAGIC
          FileFormat::RECORDING.match?(path) || (File.file?(path) && File.binread(path, magic.size) == magic)
        rescue SystemCallError
          false # The profile's reader names the cause.
        end
      end
    end
  end
end
