# frozen_string_literal: true

require_relative "overhead"

module RailsBench
  # Overhead's rows as tables, and against their goals.
  module CostReport
    LIMITS = { "off" => 0.001, "measure" => 0.01, "record" => 0.03, "continuous" => 0.0125 }.freeze
    HEADING = ["tool", "CPU added, %", "µs", "GC unsmoothed, %", "objects", "start and stop, ms", "rounds"].freeze

    module_function

    def print(name, rows)
      puts "#{name}: #{(rows.values.first[:cpu] * 1000).round(3)} ms of CPU for a unit, with no tool on", ""
      Bench.table(HEADING, rows.map do |tool, row|
        [tool, percents(row[:added]), microseconds(row), row[:plain] && percents(row[:plain]), row[:objects]&.round(1),
         row[:edges]&.*(1000)&.round(1), row[:rounds]]
      end)
    end

    def goals(overhead)
      shop = overhead.fetch(:shop, {}).slice(*LIMITS.keys).map do |mode, row|
        { goal: "#{mode} adds under #{LIMITS[mode] * 100}% to the shop's CPU", measured: percents(row[:added]),
          met: row[:added].last < LIMITS[mode] }
      end
      ours, theirs = overhead[:sidekiq]&.values_at("measure", "gvl_metrics_middleware")
      ours && theirs ? [*shop, job_goal(ours, theirs)] : shop
    end

    def job_goal(ours, theirs)
      { goal: "measure adds less to an empty job than gvl_metrics_middleware, in µs",
        measured: "#{microseconds(ours)} against #{microseconds(theirs)}", met: ours[:added][2] < theirs[:added][1] }
    end

    def percents(changes) = spread(changes.map { |change| format("%+.2f", change * 100) })
    def microseconds(row) = spread(row[:added].map { |change| (change * row[:cpu] * 1e6).round(1) })
    def spread((change, low, high)) = "#{change} (#{low} to #{high})"
  end
end
