# frozen_string_literal: true

require_relative "change_options"
require_relative "console"
require_relative "inputs"
require_relative "progress_line"
require_relative "replay_options"
require_relative "selection_options"
require_relative "../reports/replay_findings"

module GvlCoz
  module CLI
    # `gvl_coz whatif`
    class WhatifCommand
      USAGE = "gvl_coz whatif [--json] [--target T --speedup PERCENT]... [--threads N] [--processes N] FILE|FOLDER..."

      def initialize(arguments)
        @change = ChangeOptions.new
        @options = {}
        @among = {}
        @paths = parser.parse(arguments)
        raise UsageError, "whatif needs a recording to read, from `gvl_coz record`" if @paths.empty?
      end

      def call
        Extension.require_support
        change = @change.to_h
        findings = ProgressLine.painting do |line|
          line&.paint("gvl_coz: reading")
          selection = Inputs.select(@paths, **@among)
          recording = Inputs.recording(selection)
          replay = Reports::ReplayFindings.new(recording, change, **@options) { line&.paint("gvl_coz: #{_1}") }
          selection.findings(replay:)
        end
        CLI.show_findings(findings, json: @json, all: @all)
      rescue ArgumentError => e
        raise Error, e.message
      end

      private

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.separator("With no change given, it says what limits the program, and which changes would help.")
          @change.add_to(parser)
          report_options(parser)
        end
      end

      def report_options(parser)
        ReplayOptions.on(parser, @options)
        SelectionOptions.on(parser, @among)
        CLI.report_options(parser, json: -> { @json = true }, all: -> { @all = true },
                                   by: ->(metric) { @options[:by] = metric })
      end
    end
  end
end
