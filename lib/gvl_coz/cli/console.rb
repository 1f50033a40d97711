# frozen_string_literal: true

require "json"
require "optparse"
require_relative "../reports/json_report"
require_relative "../reports/text_report"
require_relative "../support/files"

module GvlCoz
  # What the commands share: their output, their exit statuses and some options.
  module CLI
    BAD_INPUT = 1
    BAD_USAGE = 2
    METRICS = %w[throughput mean p50 p95 p99].freeze

    # Of a speedup. Nearer to 100, the delays grow without bound.
    MOST_PERCENT = 90

    class UsageError < Error; end

    def self.show(text)
      puts text
      $stdout.flush
      0
    rescue Errno::ENOSPC, Errno::EFBIG, Errno::EDQUOT, Errno::EIO => e
      raise FileError, "cannot write to standard output: #{Files.cause(e)}"
    end

    def self.show_findings(findings, json:, all:)
      return show(JSON.generate(Reports::JsonReport.new(findings).to_h)) if json

      report = Reports::TextReport.new(findings)
      show(all ? report.to_s : report.one_screen)
    end

    # Not Kernel#warn, which -W0 silences.
    def self.say(text)
      $stderr.write(text.end_with?("\n") ? text : "#{text}\n")
    rescue SystemCallError
      nil # There is nowhere else to say it, and the exit status must still be right.
    end

    def self.complain(message, status)
      say("gvl_coz: #{Text.printable(message)}")
      status
    end

    def self.speedup(text, most = MOST_PERCENT)
      return text.to_i / 100.0 if text.match?(/\A\d+%?\z/) && text.to_i <= most

      hint = "; to save #{text} of the time, write --speedup #{(text.to_f * 100).round}" if text.match?(/\A0?\.\d+\z/)
      raise UsageError, "--speedup takes a whole percentage from 0 to #{most}, not #{text}#{hint}"
    end

    def self.json_option(parser, &) = parser.on("--json", "Print one JSON object instead of text", &)

    def self.report_options(parser, json:, all:, by:)
      json_option(parser) { json.call }
      parser.on("--all", "Print everything, and not only what fits one screen") { all.call }
      parser.on("--by METRIC", "Rank by #{METRICS.join(", ")}") do |metric|
        raise UsageError, "--by takes one of #{METRICS.join(", ")}, not #{metric}" unless METRICS.include?(metric)

        by.call(metric.to_sym)
      end
    end

    def self.option_parser(usage)
      OptionParser.new("Usage: #{usage}") do |parser|
        parser.program_name = "gvl_coz"
        parser.version = VERSION
        yield parser
      end
    end
  end
end
