# frozen_string_literal: true

module GvlCoz
  module Exports
    # What a viewer calls a recorded frame.
    module FrameTitle
      # Its name, and its file if it is Ruby code.
      def self.with_file(frame, scope)
        name, path, first_line = frame
        file = first_line && path && scope.shorten(path)
        [name ? scope.method_name(name, file && path) : (file && "#{file}:#{first_line}") || "(unknown)", file]
      end

      def self.shown?(frame, scope) = !scope.chosen? || frame[1].then { |path| !path.nil? && scope.include?(path) }
    end
  end
end
