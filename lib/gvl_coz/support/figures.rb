# frozen_string_literal: true

module GvlCoz
  # How numbers are written for people. What was not measured is a dash.
  module Figures
    METRICS = { throughput: "throughput", mean: "mean latency", p50: "p50 latency", p95: "p95 latency",
                p99: "p99 latency" }.freeze

    def self.percent(fraction)
      fraction ? "#{(fraction * 100).round}%" : "-"
    end

    def self.signed(fraction)
      points = (fraction.to_f * 100).round
      points.positive? ? "+#{points}" : points.to_s
    end

    def self.change(estimate)
      estimate.change ? "#{signed(estimate.change)}% (#{signed(estimate.low)} to #{signed(estimate.high)})" : "-"
    end

    def self.faster(speedup) = (speedup * 100).round == 50 ? "in half the time" : "in #{percent(speedup)} less time"

    def self.time(seconds)
      return "-" unless seconds

      seconds >= 1 ? "#{number(seconds)} s" : "#{number(seconds * 1000)} ms"
    end

    def self.bytes(count) = count >= 1e9 ? "#{number(count / 1e9)} GB" : "#{(count / 1e6).round} MB"

    # From seconds since 1970.
    def self.moment(time) = Time.at(time).utc.strftime("%F %R UTC")

    def self.period(from, to)
      spelling = to - from < 120 ? "%F %T UTC" : "%F %R UTC"
      first, last = [from, to].map { |time| Time.at(time).utc.strftime(spelling) } #: [String, String]
      "#{first.delete_suffix(" UTC")} to #{last.delete_prefix(first[0, 11].to_s)}"
    end

    # Roughly, in the largest unit of which there are two.
    def self.span(seconds)
      unit, length = { "day" => 86_400, "hour" => 3600, "minute" => 60 }.find { |_unit, own| seconds >= 2 * own }
      Text.count((seconds / (length || 1).to_f).round, unit || "second")
    end

    # Halves go up, and not to the even digit, as in the page's scripts.
    def self.number(value)
      return value.round.to_s if value >= 99.95

      value >= 1 ? format("%.1f", (value * 10).round / 10.0) : format("%.2f", (value * 100).round / 100.0)
    end
  end
  private_constant :Figures
end
