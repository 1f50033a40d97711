# frozen_string_literal: true

require_relative "../support/extension"

module GvlCoz
  module Integrations
    # A unit's times as a log has them.
    module LogWords
      # What is said of a unit that was delayed, measured, or neither. Each % is a time.
      PLAIN = ["delayed %ms by an experiment", "%ms held, %ms waited", "not measured"].freeze
      HEADED = PLAIN.map { |words| "GVL: #{words}".freeze }.freeze

      # Adds the phrases for a payload's times to the list.
      def self.add(phrases, times)
        phrases << fill(HEADED, (times[:delay] if times[:delayed]), times[:held], times[:waited])
        times[:db]&.positive? ? phrases << database(times[:db_net]) : phrases
      end

      def self.gvl(unit) = fill(PLAIN, (unit.delay if unit.delayed?), unit.held, unit.waited)

      def self.fill(words, delay, held, waited)
        return Native.in_milliseconds(words[0], delay) if delay

        held && waited ? Native.in_milliseconds(words[1], held, waited) : words[2].dup
      end

      def self.database(net)
        net ? Native.in_milliseconds("DB net of GVL wait: %ms", net) : +"DB net of GVL wait: unknown"
      end
      private_class_method :fill, :database
    end
  end
end
