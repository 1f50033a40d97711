# frozen_string_literal: true

require_relative "../support/extension"

module GvlCoz
  module Integrations
    # A unit's times as a log has them.
    module LogWords
      # What is said of a unit that was delayed, measured, or neither. Each % is a time.
      PLAIN = ["delayed %ms by an experiment", "%ms held, %ms waited", "not measured"].freeze
      HEADED = PLAIN.map { |words| "GVL: #{words}".freeze }.freeze

      class << self
        # Adds the phrases for a payload's times to the list.
        def add(phrases, times)
          phrases << fill(HEADED, (times[:delay] if times[:delayed]), times[:held], times[:waited])
          times[:db]&.positive? ? phrases << database(times[:db_net]) : phrases
        end

        def gvl(unit) = fill(PLAIN, (unit.delay if unit.delayed?), unit.held, unit.waited)

        private

        def fill(words, delay, held, waited)
          return Native.in_milliseconds(words[0], delay) if delay

          held && waited ? Native.in_milliseconds(words[1], held, waited) : words[2].dup
        end

        def database(net)
          net ? Native.in_milliseconds("DB net of GVL wait: %ms", net) : +"DB net of GVL wait: unknown"
        end
      end
    end
  end
end
