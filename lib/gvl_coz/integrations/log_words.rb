# frozen_string_literal: true

module GvlCoz
  module Integrations
    # A unit's times as a log has them.
    module LogWords
      # Takes a payload's times.
      def self.for(times)
        net = times[:db_net]&.then { |seconds| milliseconds(seconds) } || "unknown"
        ["GVL: #{gvl(times)}", ("DB net of GVL wait: #{net}" if times[:db]&.positive?)].compact
      end

      def self.gvl(times)
        return "delayed #{milliseconds(times[:delay])} by an experiment" if times[:delayed]

        times[:held] ? "#{milliseconds(times[:held])} held, #{milliseconds(times[:waited])} waited" : "not measured"
      end

      def self.milliseconds(seconds) = format("%.1fms", seconds * 1000)
    end
  end
end
