# frozen_string_literal: true

require "optparse"
require_relative "../gvl_coz"
require_relative "text"
require_relative "cli/ctl_command"
require_relative "cli/diff_command"
require_relative "cli/doctor_command"
require_relative "cli/export_command"
require_relative "cli/record_command"
require_relative "cli/report_command"
require_relative "cli/run_command"
require_relative "cli/whatif_command"

module GvlCoz
  # The gvl_coz command.
  module CLI
    BAD_INPUT = 1
    BAD_USAGE = 2
    METRICS = %w[throughput mean p50 p95 p99].freeze

    class UsageError < Error; end

    COMMANDS = { "run" => RunCommand, "record" => RecordCommand, "whatif" => WhatifCommand,
                 "report" => ReportCommand, "diff" => DiffCommand, "export" => ExportCommand,
                 "ctl" => CtlCommand, "doctor" => DoctorCommand }.freeze

    HELP = <<~TEXT.freeze
      Usage: #{RunCommand::USAGE}
             #{RecordCommand::USAGE}
             #{WhatifCommand::USAGE}
             #{ReportCommand::USAGE}
             #{DiffCommand::USAGE}
             #{ExportCommand::USAGE}
             #{CtlCommand::USAGE}
             #{DoctorCommand::USAGE}

      run     profiles a Ruby program, then says what making each part faster would gain
      record  records what its threads do with the GVL, without delaying any
      whatif  replays a recording with other speeds, thread counts, processes or load
      report  reports on files that `run` and `record` wrote: as text, JSON or a page to share
      diff    shows what a change did, beside what was predicted for it
      export  writes a timeline for Firefox Profiler or Perfetto, or curves for Coz's viewer
      ctl     switches the mode of a running app, in all its processes
      doctor  checks whether this machine and Ruby give true predictions

      `gvl_coz COMMAND --help` explains the options.
    TEXT

    # Returns the exit status.
    def self.start(arguments)
      dispatch(*arguments.map { |argument| argument.valid_encoding? ? argument : argument.b })
    rescue UsageError, OptionParser::ParseError => e
      complain("#{e.message} (see gvl_coz --help)", BAD_USAGE)
    rescue Error => e
      complain(e.message, BAD_INPUT)
    rescue Errno::EPIPE
      0
    end

    def self.dispatch(command = nil, *arguments)
      case command
      when *COMMANDS.keys then COMMANDS.fetch(command).new(arguments).call
      when "-h", "--help", "help" then show(HELP)
      when "-v", "--version" then show("gvl_coz #{VERSION}")
      else raise UsageError, command ? "unknown command #{command}" : "no command given"
      end
    end

    def self.show(text)
      puts text
      0
    end

    # Not Kernel#warn, which -W0 silences.
    def self.say(text)
      $stderr.write(text.end_with?("\n") ? text : "#{text}\n")
    end

    def self.complain(message, status)
      say("gvl_coz: #{Text.printable(message)}")
      status
    end

    def self.speedup(text)
      return text.to_i / 100.0 if text.match?(/\A\d+%?\z/) && text.to_i <= 90

      hint = "; for #{text} of the time, write --speedup #{(text.to_f * 100).round}" if text.match?(/\A0?\.\d+\z/)
      raise UsageError, "--speedup takes a whole percentage from 0 to 90, not #{text}#{hint}"
    end

    def self.json_option(parser, &) = parser.on("--json", "Print one JSON object instead of text", &)

    def self.report_options(parser, json:, by:)
      json_option(parser) { json.call }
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
  private_constant :CLI
end
