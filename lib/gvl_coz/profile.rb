# frozen_string_literal: true

require_relative "settings"
require_relative "analysis/measurements"
require_relative "analysis/period"
require_relative "analysis/predictor"
require_relative "analysis/reader"
require_relative "analysis/second_opinion"
require_relative "analysis/standing"
require_relative "analysis/warnings"
require_relative "reports/live"
require_relative "reports/terminal"

module GvlCoz
  # The experiments of one or more processes, and what they predict.
  class Profile
    RANKING_SPEEDUP = Target::USUAL_SPEEDUP

    # `gain` is the improvement at a 50% speedup; `share` is the target's part of the working threads' time.
    Rank = Struct.new(:target, :point, :by, :share, :gain)

    # Times are those of the periods without delays.
    ThreadRow = Struct.new(:host, :pid, :id, :name, :wall, :held, :waited, :blocked, :gc, :releases, :preemptions)

    Warning = Struct.new(:code, :message)

    def self.load(*paths)
      raise ArgumentError, "Profile.load needs at least one path" if paths.flatten.empty?

      reader = Analysis::Reader.new
      paths.flatten.each { |path| reader.read_file(File.path(path)) }
      new(reader.dataset)
    end

    # From a profile's records, as JSON.parse would give them.
    def self.from_records(records)
      reader = Analysis::Reader.new
      records.each { |record| reader.accept?(record) }
      new(reader.dataset)
    end

    # It gives no replayed predictions at the points `replayed_elsewhere`.
    def initialize(dataset, replayed_elsewhere = [])
      @dataset = dataset
      @replayed_elsewhere = replayed_elsewhere
      @predictor = Analysis::Predictor.new(dataset)
    end

    # Busiest first.
    def points = @dataset.points
    def targets = @dataset.targets
    def speedups(target = nil) = target ? @dataset.speedups_for(target) : @dataset.speedups
    def duration = @dataset.duration

    # The methods outside the scope that ran longest, with their shares of the threads' time.
    def library_methods = @dataset.library_shares.sort_by { |_name, share| -share }.to_h
    def labels(point: nil) = @dataset.labels(choose_point(point))

    def predictions
      @predictions ||= points.flat_map do |point|
        @dataset.at(point).targets.flat_map do |target|
          @dataset.at(point).speedups_for(target).map { |speedup| @predictor.predict(target, speedup, point) }
        end
      end
    end

    # The same targets from a replay of its first seconds, if it was made with `replay: true`.
    def replayed_predictions = second_opinion.to_a

    def predict(target, speedup: RANKING_SPEEDUP, point: nil, label: nil)
      point = choose_point(point)
      target = known(Text.valid(Target.parse(target)), targets, "target") unless targets.include?(target)
      @predictor.predict(target, known(Settings.speedup(speedup), speedups(target), "speedup"), point,
                         label && known(Text.valid(label.to_s), @dataset.labels(point), "label"))
    end

    # Best first, within each point. Without experiments at 50%, the nearest speedup sets the order.
    def ranking(by: nil)
      points.flat_map { |point| ranking_at(point, ranked_by(by, point:)) }
    end

    def ranking_speedup = Target.ranking_speedup(speedups)

    # Throughput, or p95 latency where arrivals set the throughput, unless `by` chooses.
    def ranked_by(by = nil, point: points.first)
      return known(by.to_sym, Prediction::METRICS, "metric") if by

      @predictor.check(point).arrival_limited? ? :p95 : :throughput
    end

    # How many candidates the sampler found.
    def screened = @dataset.runs.map(&:screened).max.to_i

    # Whether more experiments are unlikely to change which target is best, by default at the busiest point.
    def settled?(by: nil, point: points.first) = standing(by, point).settled?

    # The length of run that would settle the ranking, or nil if there is no telling.
    def seconds_to_settle(by: nil, point: points.first) = standing(by, point).shortfall_factor&.*(duration)

    def threads
      @dataset.runs.flat_map do |run|
        run.threads.map do |row|
          ThreadRow.new(run.host, run.pid, *row.values_at(*ThreadRow.members.drop(2).map(&:to_s)))
        end
      end
    end

    # From the periods without delays. Each is nil for a profile that did not keep it.
    def blame = @dataset.blame&.rows
    def long_holds = @dataset.blame&.long_holds
    def allocations = @dataset.allocations

    def warnings
      @warnings ||= begin
        disagreements = second_opinion.warnings { |each| @predictor.predict(each.target, each.speedup, each.point) }
        (Analysis::Warnings.new(@dataset, @predictor, ranking_speedup).to_a + disagreements)
          .map { |code, message| Warning.new(code, message) }
      end
    end

    # The JSON report.
    def to_h(by: nil) = Reports::Live.new(self, by).to_h
    def to_s = Reports::Terminal.new(Reports::Live.new(self, nil)).to_s

    # For gvl_coz's own reports; these may change. The JSON report has what they measure.
    def measurements = @measurements ||= Analysis::Measurements.of_profile(@dataset)
    def period(point) = Analysis::Period.of_profile(@dataset.at(point), point)
    def rounds(target, point) = @predictor.comparison(target, ranking_speedup, point).rounds
    def without_replay_at(points) = Profile.new(@dataset, points)

    def inspect
      "#<#{self.class} #{duration.round(1)} s, points: #{points.inspect}, targets: #{targets.inspect}>"
    end

    private

    def second_opinion
      @second_opinion ||=
        Analysis::SecondOpinion.new(@dataset.runs.filter_map(&:replay), targets, points - @replayed_elsewhere)
    end

    def standing(by, point)
      rivals = ranked_targets(point) - [Target::GVL]
      predictions = rivals.map { |target| @predictor.predict(target, ranking_speedup, point) }
      Analysis::Standing.new(predictions.map { |prediction| prediction[ranked_by(by, point:)] })
    end

    # `gvl` is a bound, not something to fix, so it is ranked only where it was asked for.
    def ranked_targets(point)
      @dataset.at(point).targets - (@dataset.runs.any?(&:asked_targets) ? [] : [Target::GVL])
    end

    def ranking_at(point, metric)
      dataset = @dataset.at(point)
      gains = ranked_targets(point).to_h do |target|
        [target, @predictor.predict(target, ranking_speedup, point)[metric].gain]
      end
      ordered = gains.sort_by { |target, gain| [gain ? -gain : Float::INFINITY, -dataset.share(target).to_f] }
      ordered.map do |target, gain|
        Rank.new(target, point, metric, dataset.share(target), (gain if speedups.include?(RANKING_SPEEDUP)))
      end
    end

    def choose_point(point) = Checks.point(point, points, "profile")
    def known(value, values, what) = Checks.known(value, values, what, "profile")
  end
end
