# frozen_string_literal: true

require_relative "console"

module GvlCoz
  module CLI
    # --since and --release, which choose among the files that a command was given.
    module SelectionOptions
      UNITS = { "s" => 1, "m" => 60, "h" => 3600, "d" => 86_400, "w" => 604_800 }.freeze
      SPAN = /\A(\d{1,9}(?:\.\d+)?)([smhdw])\z/
      TIME = /\A(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:Z|UTC|([+-]\d\d(?::?\d\d)?))?\z/

      class << self
        def on(parser, options)
          since_on(parser, options)
          parser.on("--release NAME", "Answer for this release (default: the latest)") do |name|
            options[:release] = release(name)
          end
        end

        def since_on(parser, options)
          parser.on("--since WHEN", "Read only what began since: 90m, 2h, 7d or a time (in UTC)") do |text|
            options[:since] = since(Text.valid(text))
          end
        end

        def release(name) = name.empty? ? raise(UsageError, "--release needs a name") : Text.valid(name)

        # In seconds since 1970.
        def since(text, now = Time.now.to_f)
          number, unit = SPAN.match(text)&.captures
          return now - (number.to_f * UNITS.fetch(unit)) if unit

          time(text) or raise UsageError, "--since takes a span such as 90m, 2h or 7d, or a time such as " \
                                          "2026-05-04 or 2026-05-04T14:30+02:00, not #{text}"
        end

        private

        # Time would take 30 February for a day in March.
        def time(text)
          *parts, offset = TIME.match(text)&.captures || (return nil)
          year, month, day, hour, minute, second = parts.map(&:to_i) #: untyped
          time = Time.new(year, month, day, hour, minute, second, offset || "+00:00")
          time.to_f if time.day == day
        rescue ArgumentError
          nil
        end
      end
    end
  end
end
