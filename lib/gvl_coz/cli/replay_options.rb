# frozen_string_literal: true

require_relative "focus_options"

module GvlCoz
  module CLI
    # The options that say what a replay is about, and what it should assume.
    module ReplayOptions
      TRAFFIC = %w[closed arrivals].freeze

      def self.on(parser, options)
        parser.on("--traffic KIND", TRAFFIC, "closed, if clients wait for each answer, or arrivals") do |kind|
          options[:traffic] = kind.to_sym
        end
        parser.on("--point NAME", "Answer for this point only") { |name| options[:point] = name }
        FocusOptions.on(parser, options)
        parser.on("--seed N", Integer, "Seed for the random choices (default: 0)") { |seed| options[:seed] = seed }
      end
    end
  end
end
