# frozen_string_literal: true

require_relative "../gvl_coz"
require_relative "cli/console"
require_relative "cli/ctl_command"
require_relative "cli/diff_command"
require_relative "cli/doctor_command"
require_relative "cli/export_command"
require_relative "cli/plan_command"
require_relative "cli/record_command"
require_relative "cli/report_command"
require_relative "cli/run_command"
require_relative "cli/whatif_command"

module GvlCoz
  # The gvl_coz command.
  module CLI
    COMMANDS = { "run" => RunCommand, "record" => RecordCommand, "whatif" => WhatifCommand,
                 "plan" => PlanCommand, "report" => ReportCommand, "diff" => DiffCommand, "export" => ExportCommand,
                 "ctl" => CtlCommand, "doctor" => DoctorCommand }.freeze

    HELP = <<~TEXT.freeze
      Usage: #{RunCommand::USAGE}
             #{RecordCommand::USAGE}
             #{WhatifCommand::USAGE}
             #{PlanCommand::USAGE}
             #{ReportCommand::USAGE}
             #{DiffCommand::USAGE}
             #{ExportCommand::USAGE}
             #{CtlCommand::USAGE}
             #{DoctorCommand::USAGE}

      run     profiles a Ruby program, then says what making each part faster would gain
      record  records what its threads do with the GVL, without delaying any
      whatif  replays a recording with other speeds, thread counts, processes or load
      plan    finds the fewest hosts, processes and threads that meet a rate and a p95
      report  reports on files that `run` and `record` wrote: as text, JSON or a page to share
      diff    shows what a change did, beside what was predicted for it
      export  writes a timeline for Firefox Profiler or Perfetto, or curves for Coz's viewer
      ctl     switches the mode of a running app, in all its processes
      doctor  checks whether this machine and Ruby give true predictions

      `gvl_coz COMMAND --help` explains the options.
    TEXT

    # Returns the exit status.
    def self.start(arguments)
      survive_size_limit
      dispatch(*arguments.map { |argument| argument.valid_encoding? ? argument : argument.b })
    rescue UsageError, OptionParser::ParseError => e
      complain("#{e.message} (see gvl_coz --help)", BAD_USAGE)
    rescue Error => e
      complain(e.message, BAD_INPUT)
    rescue Errno::EPIPE
      0
    end

    # A write past `ulimit -f` then fails as any other does. A command that we start inherits an ignored signal, but
    # not a handler, so it is left as it would have been.
    def self.survive_size_limit
      inherited = Signal.trap("XFSZ") { nil } #: untyped
      Signal.trap("XFSZ", inherited) if inherited == "IGNORE"
    end

    def self.dispatch(command = nil, *arguments)
      case command
      when *COMMANDS.keys then COMMANDS.fetch(command).new(arguments).call
      when "-h", "--help", "help" then show(HELP)
      when "-v", "--version" then show("gvl_coz #{VERSION}")
      else raise UsageError, command ? "unknown command #{command}" : "no command given"
      end
    end
  end
end
