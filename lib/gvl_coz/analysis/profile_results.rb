# frozen_string_literal: true

require_relative "dataset"
require_relative "focus"
require_relative "live_predictor"
require_relative "measurements"
require_relative "opening_replay"
require_relative "period"
require_relative "standing"
require_relative "warnings"
require_relative "../formats/profile/reader"
require_relative "../stacks/target"
require_relative "../support/checks"
require_relative "../values/prediction"
require_relative "../values/rows"
require_relative "../values/settings"

module GvlCoz
  module Analysis
    # What a profile's experiments predict. Profile documents these methods, and passes its questions on to them.
    class ProfileResults
      # Yields a reader to fill.
      def self.read
        reader = ProfileFile::Reader.new
        yield reader
        new(Dataset.new(reader.runs, reader.warnings))
      end

      # It gives no replayed predictions at the points `replayed_elsewhere`.
      def initialize(dataset, replayed_elsewhere = [], focus = Focus.new(dataset))
        @dataset = dataset
        @focus = focus
        @replayed_elsewhere = replayed_elsewhere
        @predictor = LivePredictor.new(dataset)
      end

      def points = @focus.points
      def label = @focus.label
      def targets = @targets ||= @focus.targets(@dataset.targets)
      def speedups(target = nil) = target ? @dataset.speedups_for(target) : @dataset.speedups
      def duration = @dataset.duration
      def blame = @dataset.blame
      def allocations = @dataset.allocations
      def library_methods = @dataset.library_shares.sort_by { |_name, share| -share }.to_h
      def labels(point:) = @dataset.labels(choose_point(point))
      def screened = @dataset.runs.map(&:screened).max.to_i
      def ranking_speedup = Target.ranking_speedup(speedups)
      def ranking(by:) = points.flat_map { |point| ranking_at(point, ranked_by(by, point:)) }
      def replayed_predictions = opening_replay.to_a
      def opening_limits(point) = opening_replay.limits(point)
      def measurements = @measurements ||= Measurements.of_profile(@dataset)
      def period(point) = Period.of_profile(@dataset.at(point), point, label)
      def undelayed_windows(point) = @dataset.at(point).undelayed_windows
      def rounds(target, point) = @predictor.comparison(target, ranking_speedup, point).rounds
      def without_replay_at(points) = ProfileResults.new(@dataset, points, @focus)
      def focused(**focus) = ProfileResults.new(@dataset, @replayed_elsewhere, Focus.new(@dataset, **focus))

      def predictions
        @predictions ||= points.flat_map do |point|
          (@dataset.at(point).targets & targets).flat_map do |target|
            @dataset.at(point).speedups_for(target).map { |speedup| @predictor.predict(target, speedup, point, label) }
          end
        end
      end

      def predict(target, speedup:, point:, label:)
        point = choose_point(point)
        target = known(Text.valid(Target.spelling(target)), targets, "target") unless targets.include?(target)
        speedup = known(Settings.speedup(speedup), speedups(target), "speedup")
        label &&= known(Text.valid(label.to_s), @dataset.labels(point), "label")
        @predictor.predict(target, speedup, point, label || @focus.label)
      end

      def ranked_by(by, point:)
        return known(by.to_sym, Prediction::METRICS, "metric") if by
        return :mean if label

        @predictor.check(point).arrival_limited? ? :p95 : :throughput
      end

      def standing(by, point)
        rivals = ranked_targets(point) - [Target::GVL]
        predictions = rivals.map { |target| @predictor.predict(target, ranking_speedup, point, label) }
        Standing.new(predictions.map { |prediction| prediction[ranked_by(by, point:)] })
      end

      def threads
        keys = ThreadTimes.members.drop(2).map(&:to_s)
        @dataset.runs.flat_map do |run|
          run.threads.map { |row| ThreadTimes.new(run.host, run.pid, *row.values_at(*keys)) }
        end
      end

      def warnings
        @warnings ||= begin
          own = Warnings.new(@dataset, @predictor, ranking_speedup).to_a
          disagreements = opening_replay.warnings { |twin| @predictor.predict(twin.target, twin.speedup, twin.point) }
          (@focus.warnings + own + disagreements).map { |code, message| ReportWarning.new(code, message) }
        end
      end

      private

      # It has no predictions for a label.
      def opening_replay
        @opening_replay ||= OpeningReplay.new(@dataset.runs.filter_map(&:replay), targets,
                                              label ? [] : points - @replayed_elsewhere)
      end

      # `gvl` is a bound, not something to fix, so it is ranked only where it was asked for.
      def ranked_targets(point)
        (@dataset.at(point).targets & targets) - (@dataset.runs.any?(&:asked_targets) ? [] : [Target::GVL])
      end

      def ranking_at(point, metric)
        dataset = @dataset.at(point)
        gains = ranked_targets(point).to_h do |target|
          [target, @predictor.predict(target, ranking_speedup, point, label)[metric].gain]
        end
        ordered = gains.sort_by do |target, gain|
          [gain ? -gain : Float::INFINITY, -replayed_gain(target, point, metric), -dataset.share(target).to_f]
        end
        ordered.map do |target, gain|
          usual_gain = gain if speedups.include?(Target::USUAL_SPEEDUP)
          RankRow.new(target, point, metric, dataset.share(target), usual_gain)
        end
      end

      def replayed_gain(target, point, metric)
        twin = replayed_predictions.find { [_1.target, _1.point, _1.speedup] == [target, point, ranking_speedup] }
        twin ? twin[metric].gain.to_f : 0.0
      end

      def choose_point(point) = Checks.point(point, points, "profile")
      def known(value, values, what) = Checks.known(value, values, what, "profile")
    end
  end
end
