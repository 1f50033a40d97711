# frozen_string_literal: true

require_relative "console"
require_relative "time_option"
require_relative "../planning/goal"

module GvlCoz
  module CLI
    # The options that state a plan's goal.
    class PlanOptions
      NEEDED = %i[rate p95 cores].freeze
      NUMBERS = {
        rate: ["--rate PER_SECOND", Float, "How many of them come, to all hosts together"],
        cores: ["--cores N", Integer, "The cores of one host"],
        memory: ["--memory GB", Float, "The memory that the app may use on one host"],
        connections: ["--connections N", Integer, "The most database connections, from all hosts together"],
        price: ["--price PER_HOST", Float, "What one host costs, in any unit"]
      }.freeze

      def initialize
        @goal = {}
      end

      def any? = @goal.any?

      def add_to(parser)
        TimeOption.on(parser, "--p95 MS", "The time within which 95% of the requests or jobs must be done",
                      within: Planning::Goal::LATENCIES) { |time| @goal[:p95] = time }
        NUMBERS.each { |name, option| parser.on(*option) { |number| @goal[name] = number } }
        parser.on("--spare PERCENT", "Meet the p95 with this much more traffic too (default: 25)") do |text|
          @goal[:spare] = spare(text)
        end
      end

      # As the keywords of Recording#plan, checked.
      def to_h
        missing = (NEEDED - @goal.keys).map { |name| "--#{name}" }
        raise UsageError, "a plan needs --rate, --p95 and --cores, and lacks #{missing.join(" and ")}" if missing.any?

        @goal.tap { |goal| Planning::Goal.new(**goal) }
      rescue ArgumentError => e
        raise UsageError, "--#{e.message}"
      end

      private

      def spare(text)
        most = (Planning::Goal::SPARES.end * 100).round
        return text.to_i / 100.0 if text.match?(/\A\d+%?\z/) && text.to_i <= most

        raise UsageError, "--spare takes a whole percentage from 0 to #{most}, not #{text}"
      end
    end
  end
end
