# frozen_string_literal: true

require_relative "console"
require_relative "control_client"
require_relative "time_option"
require_relative "../formats/segment_folder"
require_relative "../reports/sections"
require_relative "../reports/table"
require_relative "../support/figures"

module GvlCoz
  module CLI
    # `gvl_coz ctl`
    class CtlCommand
      USAGE = "gvl_coz ctl status|measure|continuous|record|experiment|off [--dir FOLDER] [--duration S] [--wait]"
      ACTIONS = %w[status measure continuous record experiment off].freeze
      OPTIONS = { "record" => %i[duration], "experiment" => %i[duration max_delay targets speedups] }.freeze

      # Seconds between questions while waiting: seldom enough not to disturb the app, and soon once it is due.
      POLLS = (0.1..5.0)

      def initialize(arguments)
        @settings = {}
        @folder = Config.new.output
        @action, *extra = parser.parse(arguments)
        raise UsageError, "ctl takes one of #{ACTIONS.join(", ")}" unless ACTIONS.include?(@action) && extra.empty?

        check_settings
      end

      def call
        Extension.require_support
        statuses = ask((@action unless @action == "status"), @settings)
        statuses = wait(statuses) if @wait
        CLI.show(@json ? json(statuses) : describe(statuses))
        statuses.any? { |status| status["error"] } ? BAD_INPUT : 0
      end

      private

      def ask(mode, settings = {}) = ControlClient.new(@folder).call(mode, settings)

      def json(processes) = JSON.generate({ format: "gvl_coz.status", version: 1, processes:, segments: })
      def segments = @segments ||= SegmentFolder.new(@folder).status

      def check_settings
        stray = (@settings.keys - OPTIONS.fetch(@action, [])).first
        raise UsageError, "ctl #{@action} takes no --#{stray.to_s.tr("_", "-").delete_suffix("s")}" if stray

        Config.new.with(@settings)
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def wait(statuses)
        while statuses.any? { |status| status["seconds_left"] } && statuses.none? { |status| status["error"] }
          sleep statuses.filter_map { |status| status["seconds_left"] }.max.to_f.clamp(POLLS)
          statuses = ask(nil)
        end
        statuses
      end

      def describe(statuses)
        rows = statuses.map do |status|
          times = status.values_at("seconds_left", "held", "waited").map { |time| Figures.time(time) }
          [status["pid"].to_s, status["program"].to_s, status["mode"] || "?", *times]
        end
        Reports::Sections.join(Reports::Table.lines([%w[pid program mode left held waited], *rows], left: [1, 2]),
                               notes(statuses).map { |line| Text.printable(line) })
      end

      def notes(statuses)
        told = statuses.flat_map do |status|
          trouble = status["store_trouble"]&.then { |cause| "the store is failing: #{cause}" }
          lines = [*status["error"], *trouble, *(status["long_holds"] if @action == "status")]
          lines.map { |line| "#{status["pid"]}: #{line}" }
        end
        told + segment_counts + statuses.filter_map { |status| next_step(status) }.uniq
      end

      def segment_counts
        return [] if segments.values.all?(&:zero?)

        ["Segments: #{segments[:kept]} kept (#{Figures.number(segments[:bytes].fdiv(1 << 20))} MB), " \
         "#{segments[:unsent]} waiting for the store, #{segments[:lost]} deleted before it had them"]
      end

      def next_step(status)
        path = status["output"] or return
        action = path.end_with?(".gvlrec") ? "whatif" : "report"
        command = "gvl_coz #{action} #{path.delete_prefix("#{Dir.pwd}/")}"
        status["seconds_left"] ? "When it is over: #{command}" : "For the last results: #{command}"
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          parser.on("--dir FOLDER", "The app's output folder (default: tmp/gvl_coz)") { |path| @folder = path }
          time_options(parser)
          parser.on("--wait", "Return only once the recording or experiment is over") { @wait = true }
          parser.on("--target T", "Experiment on this") { |text| (@settings[:targets] ||= []) << text }
          parser.on("--speedup PERCENT", "How much of its time to take away, 0 to 90") do |text|
            (@settings[:speedups] ||= []) << CLI.speedup(text)
          end
          CLI.json_option(parser) { @json = true }
        end
      end

      def time_options(parser)
        TimeOption.on(parser, "--duration S", "How long to record or experiment (90s, 2m, 1h)",
                      within: Config::DURATIONS) { |time| @settings[:duration] = time }
        TimeOption.on(parser, "--max-delay MS", "The most to delay a unit by",
                      within: Config::MAX_DELAYS) { |time| @settings[:max_delay] = time }
      end
    end
  end
end
