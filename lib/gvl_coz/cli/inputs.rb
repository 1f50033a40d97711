# frozen_string_literal: true

require_relative "progress_line"
require_relative "selection"
require_relative "../formats/recording/excerpt"
require_relative "../formats/recording/latest_run"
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

      # As much as a sample of segments has. A plan from more would take too long.
      PLAN_BYTES = 14 << 20
      PLANNED_IN_PART = "The recording is long, so the plan comes from its middle, and does not allow for bursts in " \
                        "the rest."

      class << self
        def compile_for(paths)
          RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable) && paths.sum { File.size?(_1).to_i } > WORTH_COMPILING
        end

        # `focus` is a label and a scope.
        def findings(paths, by: nil, since: nil, release: nil, **focus)
          ProgressLine.painting do |line|
            line&.paint("gvl_coz: reading")
            selection = select(paths, since:, release:)
            profile = Profile.load(*selection.profiles).focused(**focus) if selection.profiles.any?
            run = latest_run(selection.recordings, **selection.reading) if selection.recordings.any?
            combine(selection, profile, run, by, focus) { |text| line&.paint("gvl_coz: #{text}") }
          end
        rescue ArgumentError => e
          raise Error, e.message
        end

        def select(paths, **asked) = Selection.of(paths, **asked).tap { |selection| compile_for(selection.paths) }

        def latest_run(paths, **reading)
          Extension.require_support
          RecordingFile::LatestRun.new(paths, **reading)
        end

        # For a command that takes no profile. The reader says so of one that was named.
        def recording(selection)
          run = latest_run(selection.as_recordings, **selection.reading)
          Recording.new { run.reader }
        end

        # Every run in the files, and not only the latest.
        def whole_recording(selection)
          reader = RecordingFile::Reader.of(selection.as_recordings, **selection.reading)
          Recording.new { reader }
        end

        # Yields a line of progress now and then.
        def replay(paths, **options, &)
          run = latest_run(paths)
          replay_run(run, Recording.new { run.reader }, **options, &)
        end

        # Only as much of a long recording is decoded as is replayed.
        def plan(paths, since: nil, release: nil, **asked)
          ProgressLine.painting do |line|
            line&.paint("gvl_coz: planning")
            selection = select(paths, since:, release:)
            reader, notes = part_to_plan(latest_run(selection.as_recordings, **selection.reading))
            warnings = notes.map { |code, message| ReportWarning.new(code, message) } + selection.warnings
            recording = Recording.new { reader } #: untyped
            recording.plan(**asked).noting(warnings)
          end
        rescue ArgumentError => e
          raise Error, e.message
        end

        # Its recordings if it has any, and otherwise its profiles.
        def load(selection) = selection.recordings.any? ? recording(selection) : Profile.load(*selection.profiles)

        private

        def part_to_plan(run)
          fraction = PLAN_BYTES.fdiv(run.paths.sum { |path| File.size(path) })
          return [run.reader, []] if fraction >= 1

          excerpt = RecordingFile::Excerpt.new(run.paths, fraction, **run.reading)
          [excerpt, [*run.reader.warnings, ["replayed_in_part", PLANNED_IN_PART]]]
        end

        # A label need only be in one of the two, as when the profile is of the web and the recording of jobs.
        def combine(selection, profile, run, by, focus, &)
          sources = { "profile" => profile, "recording" => run && Recording.new { run.reader } }.compact
          lacking = focus[:label] ? without_label(sources, focus[:label]) : []
          profile = nil if lacking.include?("profile")
          recording = sources.except(*lacking)["recording"]
          replay = replay_run(run, recording, profile:, by:, **focus, &) if run && recording
          warnings = lacking.map do |name|
            ReportWarning.new("label_missing", "The #{name} has no units of #{focus[:label]}, so it was left out.")
          end
          selection.findings(warnings, profile:, replay:, by:)
        end

        def without_label(sources, label)
          labels = sources.transform_values { |source| source.measurements.labels }
          Checks.known(label, labels.values.flatten.uniq, "label", sources.keys.join(" or "))
          labels.reject { |_name, own| own.include?(label) }.keys
        end

        def replay_run(run, recording, profile: nil, most_events: MOST_EVENTS, **asked)
          fraction = [EXCERPT_EVENTS, most_events].min.fdiv(recording.events) if recording.events > most_events
          excerpt = fraction && Recording.new { RecordingFile::Excerpt.new(run.paths, fraction, **run.reading) }
          rivals = profile&.ranking(by: asked[:by]).to_a.group_by(&:point).transform_values { _1.map(&:target) }
          Reports::FullReplayFindings.new(recording, excerpt, rivals:, **asked) { yield _1 if block_given? }
        end
      end
    end
  end
end
