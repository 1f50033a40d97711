# frozen_string_literal: true

require_relative "console"

module GvlCoz
  module CLI
    # An option that takes a length of time: 500ms, 90s, 2m or 1h. A bare number is in the unit that --help shows,
    # and its errors are in that unit too.
    class TimeOption
      UNITS = { "ms" => 0.001, "s" => 1.0, "m" => 60.0, "h" => 3600.0 }.freeze
      WORDS = { "ms" => "milliseconds", "s" => "seconds" }.freeze
      EXAMPLES = { "ms" => "10, 10ms or 0.01s", "s" => "90, 90s, 2m or 1h" }.freeze
      SPELLING = /\A(?<number>[-+]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)(?<unit>ms|s|m|h)?\z/

      # `switch` is like "--keep S" or "--interval MS". `within` and what the block is given are in seconds.
      def self.on(parser, switch, help, within: nil)
        option = new(switch, within)
        parser.on(switch, help) { |text| yield option.seconds(text) }
      end

      def initialize(switch, within)
        @name, _space, unit = switch.partition(" ")
        @unit = unit.downcase
        @within = within
      end

      def seconds(text)
        seconds = parse(text) or refuse(text, "write a time such as #{EXAMPLES.fetch(@unit)}")
        refuse(text, "it cannot be less than zero") if seconds.negative?
        within = @within
        refuse(text, "it must be #{describe(within)}") if within && !within.cover?(seconds)
        seconds
      end

      private

      def parse(text)
        found = SPELLING.match(text) or return
        seconds = found[:number].to_f * UNITS.fetch(found[:unit] || @unit)
        seconds.round(9).to_f if seconds.finite?
      end

      def describe(range) = "from #{in_unit(range.begin)} to #{in_unit(range.end)} #{WORDS.fetch(@unit)}"
      def in_unit(seconds) = (seconds / UNITS.fetch(@unit)).round(6).to_s.delete_suffix(".0")
      def refuse(text, advice) = raise(UsageError, "#{@name} #{text} will not do: #{advice}")
    end
  end
end
