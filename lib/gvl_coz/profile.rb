# frozen_string_literal: true

require_relative "settings"
require_relative "analysis/predictor"
require_relative "analysis/reader"
require_relative "analysis/warnings"

module GvlCoz
  # The experiments of one or more processes, and what they predict.
  class Profile
    RANKING_SPEEDUP = 0.5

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

    # From the lines of a profile.
    def self.parse(lines)
      reader = Analysis::Reader.new
      reader.read_lines(lines, "the profile")
      new(reader.dataset)
    end

    def initialize(dataset)
      @dataset = dataset
      @predictor = Analysis::Predictor.new(dataset)
    end

    # Busiest first.
    def points = @dataset.points
    def targets = @dataset.targets
    def speedups = @dataset.speedups
    def duration = @dataset.duration
    def labels(point: nil) = @dataset.labels(choose_point(point))

    def predictions
      @predictions ||= points.product(targets, speedups).map do |point, target, speedup|
        @predictor.predict(target, speedup, point)
      end
    end

    def predict(target, speedup: RANKING_SPEEDUP, point: nil, label: nil)
      point = choose_point(point)
      @predictor.predict(known(Text.valid(Target.parse(target)), targets, "target"),
                         known(Settings.speedup(speedup), speedups, "speedup"), point,
                         label && known(Text.valid(label.to_s), @dataset.labels(point), "label"))
    end

    # Best first, within each point. Without experiments at 50%, the nearest speedup sets the order.
    def ranking(by: nil)
      points.flat_map { |point| ranking_at(point, ranked_by(by, point:)) }
    end

    def ranking_speedup
      speedups.min_by { |speedup| (speedup - RANKING_SPEEDUP).abs } || RANKING_SPEEDUP
    end

    # Throughput, or p95 latency where arrivals set the throughput, unless `by` chooses.
    def ranked_by(by = nil, point: points.first)
      return known(by.to_sym, Prediction::METRICS, "metric") if by

      @predictor.check(point).arrival_limited? ? :p95 : :throughput
    end

    def threads
      @dataset.runs.flat_map do |run|
        run.threads.map do |row|
          ThreadRow.new(run.host, run.pid, *row.values_at(*ThreadRow.members.drop(2).map(&:to_s)))
        end
      end
    end

    def warnings
      @warnings ||= Analysis::Warnings.new(@dataset, @predictor, ranking_speedup).to_a.map { |code, message| Warning.new(code, message) }
    end

    # The JSON report.
    def to_h(by: nil)
      { format: "gvl_coz.report", version: 1,
        predictions: predictions.map { |each| each.to_h(by: ranked_by(by, point: each.point)) },
        ranking: ranking(by:).map(&:to_h), threads: threads.map(&:to_h), blame: nil, warnings: warnings.map(&:to_h) }
    end

    def to_s
      require_relative "reports/terminal"
      Reports::Terminal.new(self).to_s
    end

    def inspect
      "#<#{self.class} #{duration.round(1)} s, points: #{points.inspect}, targets: #{targets.inspect}>"
    end

    private

    def ranking_at(point, metric)
      gains = targets.to_h { |target| [target, @predictor.predict(target, ranking_speedup, point)[metric].gain] }
      ordered = gains.sort_by { |target, gain| [gain ? -gain : Float::INFINITY, -@dataset.share(target).to_f] }
      ordered.map do |target, gain|
        Rank.new(target, point, metric, @dataset.share(target), (gain if speedups.include?(RANKING_SPEEDUP)))
      end
    end

    def choose_point(point)
      return known(Text.valid(point.to_s), points, "point") if point
      if points.size > 1
        raise ArgumentError,
              "this profile has several points; choose one with point: #{points.inspect}"
      end

      points.first
    end

    def known(value, values, what)
      return value if values.include?(value)

      raise ArgumentError, "this profile has no #{what} #{value.inspect}; it has #{values.first(20).inspect}"
    end
  end
end
