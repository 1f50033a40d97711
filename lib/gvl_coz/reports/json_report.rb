# frozen_string_literal: true

require_relative "sections"

module GvlCoz
  module Reports
    # Findings as the JSON report, from which the page is drawn too.
    class JsonReport
      HEADING = { format: "gvl_coz.report", version: 1 }.freeze

      # What a recording adds to the keys of a profile beside it. Its other keys go under `recording`.
      SHARED_KEYS = %i[format version predictions label_predictions answers sizing warnings].freeze

      # A recording with nothing predicted.
      def self.measured(recording)
        { **HEADING, predictions: [], ranking: [], **contention(recording), dropped_events: recording.dropped_events,
                     warnings: recording.warnings.map(&:to_h), **recording.summary.to_h }
      end

      def self.contention(source)
        { threads: source.threads.map(&:to_h), blame: source.blame&.map(&:to_h),
          long_holds: Sections.programs_holds(source)&.map(&:to_h), allocations: source.allocations&.to_h }
      end

      def initialize(findings)
        @findings = findings
      end

      def to_h
        own = @findings.live&.then { |live| live_keys(live, live.profile) }
        replayed = @findings.replay&.then { |replay| replay_keys(replay) }
        both = combine(own, replayed) if own && replayed
        all = both || own || replayed.to_h
        all.merge(advice, answers: @findings.statements.map(&:to_h), warnings: @findings.warnings.map(&:to_h))
           .merge(of_folders)
      end

      private

      def of_folders = { fleet: @findings.fleet&.to_h, skipped: (@findings.skipped if @findings.skipped.any?) }.compact

      def advice
        diagnoses = @findings.diagnoses
        { causes: diagnoses.flat_map(&:causes), fixes: diagnoses.flat_map { |one| one.fixes(@findings.label) },
          recommendations: diagnoses.flat_map { |one| one.recommendations(@findings.label) } }
          .transform_values { |rows| rows.map(&:to_h) }
      end

      def live_keys(live, profile)
        predictions = live.predictions.map { |prediction| prediction.to_h(by: live.metric_at(prediction.point)) }
        { **HEADING, predictions:, ranking: live.ranks.values.flatten.map(&:to_h), **JsonReport.contention(profile),
                     settled: live.settled?,
                     library_methods: profile.library_methods.map { |name, share| { name:, share: } },
                     warnings: [], answers: [], label_predictions: label_predictions(live),
                     **profile.measurements.to_h }
      end

      def replay_keys(replay)
        keys = JsonReport.measured(replay.recording).merge(
          predictions: replay.predictions.map { |prediction| prediction.to_h(by: replay.metric_for(prediction)) },
          ranking: replay.parts.flat_map(&:ranks).map(&:to_h), sizing: replay.parts.filter_map(&:sizing).map(&:to_h)
        )
        replay.full? ? keys.merge(label_predictions: label_predictions(replay)) : keys
      end

      def label_predictions(found) = found.label_predictions.map { |prediction| prediction.to_h(by: :mean) }

      def combine(own, replayed)
        shared = replayed.slice(*SHARED_KEYS)
        both = own.merge(shared) { |_key, one, other| one.is_a?(Array) ? one + other : one }
        both.merge(ranking: ranking(own[:ranking], replayed[:ranking]), recording: replayed.except(*SHARED_KEYS))
      end

      # Where the replay leads, the targets that only the profile has follow its own.
      def ranking(live, replayed)
        live, replayed = [live, replayed].map { |ranks| ranks.group_by { |rank| rank[:point] } }
        (live.keys | replayed.keys).flat_map do |point|
          next live[point] || replayed[point] unless @findings.replay_leads?(point)

          [*replayed[point], *live[point]].uniq { |rank| rank[:target] }
        end
      end
    end
  end
end
