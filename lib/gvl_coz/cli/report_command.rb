# frozen_string_literal: true

require_relative "console"
require_relative "focus_options"
require_relative "inputs"
require_relative "plan_options"
require_relative "selection_options"
require_relative "../formats/file_format"
require_relative "../reports/page"
require_relative "../reports/plan_page"
require_relative "../support/draft"

module GvlCoz
  module CLI
    # `gvl_coz report`
    class ReportCommand
      USAGE = "gvl_coz report [--all] [--json] [--html FILE] [--since WHEN] [--release NAME] FILE|FOLDER..."

      def initialize(arguments)
        @json = false
        @by = nil
        @focus = {}
        @source = "."
        @goal = PlanOptions.new
        @paths = parser.parse(arguments)
        raise UsageError, "report needs a profile or recording to read" if @paths.empty?
        raise UsageError, "report takes a plan's goal only with --html; use `gvl_coz plan`" if @goal.any? && !@html
        return if @source.nil? || File.directory?(@source.to_s)

        raise UsageError, "--source takes a folder, and #{@source} is not one"
      end

      def call
        @html&.then { |path| FileFormat.refuse_to_overwrite(path, "page") }
        plan = (Reports::PlanPage.new(Inputs.plan(@paths, **@goal.to_h, **@focus)) if @goal.any?)
        findings = Inputs.findings(@paths, by: @by, **@focus)
        @html&.then { |path| write_page(findings, plan, path) }
        return 0 if @html && !@json

        CLI.show_findings(findings, json: @json, all: @all)
      end

      private

      def write_page(findings, plan, path)
        page = Reports::Page.new(findings, source: @source, plan:)
        Draft.write(path) { |file| file << page.to_s }
        files = page.quoted_files.join(", ")
        CLI.say("Quoted lines of #{Text.printable(files)}; --no-source leaves them out.") unless files.empty?
        CLI.say("The report is in #{Text.printable(path)}")
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          CLI.report_options(parser, json: -> { @json = true }, all: -> { @all = true }, by: -> { @by = _1 })
          FocusOptions.on(parser, @focus)
          SelectionOptions.on(parser, @focus)
          parser.on("--html FILE", "Write one page that works offline, instead of text") { |path| @html = path }
          parser.on("--source FOLDER", "Where the page finds your code (default: here)") { |path| @source = path }
          parser.on("--no-source", "Quote no code in the page") { @source = nil }
          parser.separator("With a goal as `gvl_coz plan` takes it, the page opens with the plan:")
          @goal.add_to(parser)
        end
      end
    end
  end
end
