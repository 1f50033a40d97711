# frozen_string_literal: true

require "json"
require_relative "../replay/survey"

module GvlCoz
  module Reports
    # The one analysis of profiles, recordings or both, from which the text, the JSON and the page are made.
    class Findings
      # What a recording adds to the keys of a profile beside it. Its other keys go under `recording`.
      SHARED_KEYS = %i[format version predictions label_predictions answers sizing warnings].freeze

      # Yields a line of progress now and then.
      def self.load(paths, by: nil, &progress)
        recordings, profiles = paths.partition { |path| recording?(path) }
        profile = Profile.load(*profiles) if profiles.any?
        return new(profile, nil, by) if recordings.empty?

        rivals = profile&.ranking(by:).to_a.group_by(&:point).transform_values { |ranks| ranks.map(&:target) }
        new(profile, Replay::Survey.load(recordings, by:, rivals:, &progress), by)
      end

      # One that has lost its first note is still no profile.
      def self.recording?(path)
        OutputFile::RECORDING.match?(path) || (File.file?(path) && File.binread(path, 18) == Recordings::Reader::MAGIC)
      rescue SystemCallError
        false # The profile's reader names the cause.
      end

      # Either may be nil.
      attr_reader :live, :survey

      def initialize(profile, survey, by)
        # A whole recording supersedes the profile's replay of its first seconds.
        profile = profile.without_replay_at(survey.parts.reject(&:hopeless?).map(&:point)) if profile && survey
        @live = profile && Live.new(profile, by)
        @survey = survey
      end

      def predictions
        [live&.profile&.predictions, live&.profile&.replayed_predictions, survey&.predictions].compact.flatten(1)
      end

      def warnings = @warnings ||= [live&.profile&.warnings, survey&.warnings, disagreements].compact.flatten(1).uniq

      def to_h
        @to_h ||= begin
          own, replayed = [live, survey].map { |each| each&.to_h }
          (own && replayed ? combine(own, replayed) : own || replayed.to_h).merge(warnings: warnings.map(&:to_h))
        end
      end

      def to_s
        terminal = live&.then { |each| Terminal.new(each) }
        replayed, findings = survey&.then { |each| replay_sections(each) }
        answers = both_answers(terminal&.answers || {}, replayed || {})
        Sections.join(*answers, *terminal&.findings.to_a, *findings.to_a, Sections.warnings(warnings))
      end

      private

      def both_answers(own, replayed)
        (own.keys | replayed.keys).map do |point|
          next own[point] || replayed.fetch(point) unless own.key?(point) && replayed.key?(point)

          [*own.fetch(point), "By replay of the recording:", *replayed.fetch(point).map { |line| "  #{line}" }]
        end
      end

      def combine(own, replayed)
        shared = replayed.slice(*SHARED_KEYS)
        points = own.fetch(:ranking).map { |rank| rank[:point] }.uniq
        shared[:ranking] = replayed.fetch(:ranking).reject { |rank| points.include?(rank[:point]) }
        own.merge(shared) { |_key, one, other| one.is_a?(Array) ? one + other : one }
           .merge(recording: replayed.except(*SHARED_KEYS))
      end

      def replay_sections(survey)
        text = WhatIf.new(survey)
        recording = survey.recording
        answers = survey.parts.to_h { |part| [part.point, text.answer(part)] }
        [answers, [[Sections.extent(recording)], *survey.parts.flat_map { |part| text.tables(part) },
                   *Labels.sections(recording.measurements, survey.label_predictions),
                   *Sections.contention(recording), Sections.allocations(recording.allocations)]]
      end

      # Each engine's prediction for the same change.
      def twins
        predictions.select { |each| each.speedup == Target::USUAL_SPEEDUP }
                   .group_by { |each| [each.point, each.target] }.values
      end

      def disagreements
        recorded = survey&.parts.to_a.reject(&:hopeless?).map(&:point)
        twins.filter_map do |own, replayed|
          next unless own && replayed && recorded.include?(own.point)

          opening = Analysis::SecondOpinion.disagreement(own, replayed) or next
          Profile::Warning.new("engines_disagree", "#{opening} The profile and the recording may have had different " \
                                                   "loads at #{own.point}, or a lock may be hidden from replay.")
        end
      end
    end
  end
end
