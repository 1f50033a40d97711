# frozen_string_literal: true

require_relative "console"
require_relative "progress_line"
require_relative "time_option"
require_relative "../replay/change"
require_relative "../reports/findings"
require_relative "../reports/replay_findings"
require_relative "../results/recording"
require_relative "../stacks/target"

module GvlCoz
  module CLI
    # `gvl_coz whatif`
    class WhatifCommand
      USAGE = "gvl_coz whatif [--json] [--target T --speedup PERCENT]... [--threads N] [--processes N] FILE..."
      TRAFFIC = %w[closed arrivals].freeze

      def initialize(arguments)
        @targets = []
        @speedups = []
        @change = {}
        @options = {}
        @paths = parser.parse(arguments)
        raise UsageError, "whatif needs a recording to read, from `gvl_coz record`" if @paths.empty?
      end

      def call
        Extension.require_support
        change = checked_change
        replay = ProgressLine.painting do |line|
          line&.paint("gvl_coz: reading")
          recording = Recording.load(*@paths)
          Reports::ReplayFindings.new(recording, change, **@options) { |text| line&.paint("gvl_coz: #{text}") }
        end
        CLI.show_findings(Reports::Findings.new(replay:), json: @json, all: @all)
      rescue ArgumentError => e
        raise Error, e.message
      end

      private

      def checked_change
        raise UsageError, "--speedup needs a --target" if @speedups.size > @targets.size
        unless [0, 1, @targets.size].include?(@speedups.size)
          raise UsageError, "give one --speedup for all targets, or one for each"
        end

        speedup = @targets.each_with_index.to_h { |target, index| [target, speedup_for(target, index)] }
        @change.merge(speedup.empty? ? {} : { speedup: }).tap { |change| Replay::Change.new(**change) }
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def speedup_for(target, index)
        text = @speedups[index] || @speedups.first or return Target::USUAL_SPEEDUP
        Target.new(target).calls? ? CLI.speedup(text, (Replay::Change::MOST_CALLS_DROPPED * 100).round) : CLI.speedup(text)
      end

      # The name may have an equals sign, as a setter's does.
      def add_pool(text)
        name, _, size = text.rpartition("=")
        raise UsageError, "--pool takes SIZE or NAME=SIZE, not #{text}" unless size.match?(/\A\d+\z/)
        raise UsageError, "with several of --pool, give each as NAME=SIZE" if @change[:pool] && !named_pools?(name)

        @change[:pool] = name.empty? ? size.to_i : @change[:pool].to_h.merge(name => size.to_i)
      end

      def named_pools?(name) = !name.empty? && @change[:pool].is_a?(Hash)

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.separator("With no change given, it says what limits the program, and which changes would help.")
          change_options(parser)
          waiting_options(parser)
          report_options(parser)
        end
      end

      def change_options(parser)
        parser.on("--target T", "Make this faster") { |text| @targets << text }
        parser.on("--speedup PERCENT", "By this much, 0 to 90, or 99 for calls: (default: 50)") { @speedups << _1 }
        parser.on("--threads N", Integer, "Workers in each process") { |count| @change[:threads] = count }
        parser.on("--processes N", Integer, "Processes that share the work") { |count| @change[:processes] = count }
        parser.on("--cores N", Integer, "Cores for them all (default: as recorded)") { |count| @change[:cores] = count }
        TimeOption.on(parser, "--timeslice MS", "Ruby's timeslice, 10 or more",
                      within: Replay::Change::TIMESLICES) { |time| @change[:timeslice] = time }
        parser.on("--load FACTOR", Float, "Multiply the traffic by this") { |factor| @change[:load] = factor }
      end

      def waiting_options(parser)
        parser.on("--pool SIZE", "A pool's size; NAME=SIZE if there are several") { add_pool(_1) }
        parser.on("--unlock NAME", "Nobody waits for this lock") do |name|
          @change[:unlock] = @change[:unlock] ? [*@change[:unlock], name] : name
        end
        parser.on("--isolate LABEL", "Move these units to a process of their own") { |label| @change[:isolate] = label }
      end

      def report_options(parser)
        parser.on("--traffic KIND", TRAFFIC, "closed, if clients wait for each answer, or arrivals") do |kind|
          @options[:traffic] = kind.to_sym
        end
        parser.on("--point NAME", "Answer for this point only") { |name| @options[:point] = name }
        parser.on("--label NAME", "Give the latency of these units only") { |name| @options[:label] = name }
        parser.on("--scope GLOB", "Look for targets in these files") { |glob| (@options[:scope] ||= []) << glob }
        parser.on("--seed N", Integer, "Seed for the intervals (default: 0)") { |seed| @options[:seed] = seed }
        CLI.report_options(parser, json: -> { @json = true }, all: -> { @all = true },
                                   by: ->(metric) { @options[:by] = metric })
      end
    end
  end
end
