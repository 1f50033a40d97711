# frozen_string_literal: true

require_relative "unit_timing"
require_relative "../support/extension"

module GvlCoz
  module Integrations
    # One request or job in progress. Its state is in C, so that it is a single object.
    class ServedUnit < Native::ServedUnit
      # Made only once it is asked for. Nil if the mode was off, and only a profile, a recording or blame follows it.
      def timing = kept_timing || (keep_timing(UnitTiming.new(self)) if timed?)

      def label=(label)
        return if label.nil? || label == self.label

        text = label.to_s
        relabel(-(text.ascii_only? ? text : Text.valid(text)))
      end

      # The first one stands: an error page is a part of the request that failed.
      def action=(name)
        return if action

        self.label = name
        keep_action(label)
      end

      # It is in the Rack env, and a deep copy of that is still the same request.
      def dup = self
      def clone(**) = self
    end
  end
end
