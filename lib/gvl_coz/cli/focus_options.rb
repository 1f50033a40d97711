# frozen_string_literal: true

module GvlCoz
  module CLI
    # --label and --scope, which every command that reads files takes.
    module FocusOptions
      def self.on(parser, options)
        parser.on("--label NAME", "Answer for one endpoint or job class") { |name| options[:label] = Text.valid(name) }
        parser.on("--scope GLOB", "Take only these files for your code") { |glob| (options[:scope] ||= []) << glob }
      end
    end
  end
end
