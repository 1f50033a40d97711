# frozen_string_literal: true

require_relative "../stacks/target"
require_relative "../support/parts"
require_relative "../values/rows"

module GvlCoz
  # The experiments of one or more processes, and what they predict. The analysis loads at the first question.
  class Profile
    RANKING_SPEEDUP = Target::USUAL_SPEEDUP
    Rank = RankRow
    ThreadRow = ThreadTimes
    Warning = ReportWarning

    def self.load(*paths)
      raise ArgumentError, "Profile.load needs at least one path" if paths.flatten.empty?

      Parts.load("analysis/profile_results")
      results = Analysis::ProfileResults.read { |reader| paths.flatten.each { reader.read_file(File.path(_1)) } }
      new { results }
    end

    # From a profile's records, as JSON.parse would give them.
    def self.from_records(records)
      new { Analysis::ProfileResults.read { |reader| records.each { |record| reader.accept?(record) } } }
    end

    # The block makes the results, when they are first needed.
    def initialize(&make)
      @make = make
    end

    # Busiest first.
    def points = results.points
    def targets = results.targets
    def speedups(target = nil) = results.speedups(target)
    def duration = results.duration
    def labels(point: nil) = results.labels(point:)

    # The methods outside the scope that ran longest, with their shares of the threads' time.
    def library_methods = results.library_methods

    def predictions = results.predictions

    # The same targets from a replay of its first seconds, if it was made with `replay: true`.
    def replayed_predictions = results.replayed_predictions

    def predict(target, speedup: RANKING_SPEEDUP, point: nil, label: nil)
      results.predict(target, speedup:, point:, label:)
    end

    # Best first, within each point. Without experiments at 50%, the nearest speedup sets the order.
    def ranking(by: nil) = results.ranking(by:)
    def ranking_speedup = results.ranking_speedup

    # Throughput, or p95 latency where arrivals set the throughput, unless `by` chooses.
    def ranked_by(by = nil, point: points.first) = results.ranked_by(by, point:)

    # How many candidates the sampler found.
    def screened = results.screened

    # Whether more experiments are unlikely to change which target is best, by default at the busiest point.
    def settled?(by: nil, point: points.first) = results.standing(by, point).settled?

    # The length of run that would settle the ranking, or nil if there is no telling.
    def seconds_to_settle(by: nil, point: points.first) = results.standing(by, point).shortfall_factor&.*(duration)

    def threads = results.threads

    # From the periods without delays. Each is nil for a profile that did not keep it.
    def blame = results.blame&.rows
    def long_holds = results.blame&.long_holds
    def allocations = results.allocations

    def warnings = results.warnings

    # The JSON report.
    def to_h(by: nil) = findings(by).then { |found| Reports::JsonReport.new(found).to_h }
    def to_s = findings(nil).then { |found| Reports::TextReport.new(found).to_s }

    # For gvl_coz's own reports; these may change. The JSON report has what they measure.
    def measurements = results.measurements
    def period(point) = results.period(point)
    def undelayed_windows(point) = results.undelayed_windows(point)
    def opening_limits(point) = results.opening_limits(point)
    def rounds(target, point) = results.rounds(target, point)
    def without_replay_at(points) = Profile.new { results.without_replay_at(points) }
    def focused(label: nil, scope: nil) = Profile.new { results.focused(label:, scope:) }
    def label = results.label

    def inspect = "#<#{self.class} #{duration.round(1)} s, points: #{points.inspect}, targets: #{targets.inspect}>"

    private

    def results = @results ||= Parts.load("analysis/profile_results").then { @make.call }

    def findings(by)
      Parts.load("reports/findings")
      Parts.load("reports/json_report")
      Parts.load("reports/text_report")
      Reports::Findings.new(profile: self, by:)
    end
  end
end
