# frozen_string_literal: true

require_relative "console"
require_relative "inputs"
require_relative "plan_options"
require_relative "replay_options"
require_relative "selection_options"
require_relative "../formats/file_format"
require_relative "../reports/plan_page"
require_relative "../support/draft"

module GvlCoz
  module CLI
    # `gvl_coz plan`
    class PlanCommand
      USAGE = "gvl_coz plan --rate PER_SECOND --p95 MS --cores N [--json] [--html FILE] FILE|FOLDER..."

      def initialize(arguments)
        @goal = PlanOptions.new
        @options = {}
        @paths = parser.parse(arguments)
        raise UsageError, "plan needs a recording to read, from `gvl_coz record`" if @paths.empty?
      end

      def call
        goal = @goal.to_h
        @html&.then { |path| FileFormat.refuse_to_overwrite(path, "page") }
        plan = Inputs.plan(@paths, **goal, **@options)
        @html&.then { |path| write_page(plan, path) }
        CLI.show(@json ? JSON.generate(plan.to_h) : plan.to_s)
      end

      private

      def write_page(plan, path)
        Draft.write(path) { |file| file << Reports::PlanPage.new(plan).to_s }
        CLI.say("The plan's page is in #{Text.printable(path)}")
      end

      def parser
        CLI.option_parser(USAGE) do |parser|
          @goal.add_to(parser)
          ReplayOptions.on(parser, @options)
          SelectionOptions.on(parser, @options)
          CLI.json_option(parser) { @json = true }
          parser.on("--html FILE", "Also write a page that draws the p95 against the load") { |path| @html = path }
        end
      end
    end
  end
end
