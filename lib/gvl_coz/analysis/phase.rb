# frozen_string_literal: true

module GvlCoz
  module Analysis
    # The stretch of each run in which a target was in use. A gain there is worth less over the whole run.
    class Phase
      # A target in use for this much of the run counts as in use throughout, which allows for start-up and exit.
      WHOLE_RUN = 0.8

      attr_reader :fraction

      def initialize(runs, target)
        found = runs.filter_map { |run| run.phase(target) }
        @spans = runs.filter_map { |run| run.phase(target)&.then { |span, _whole| [run, span] } }.to_h
        whole = found.sum(0.0) { |_span, length| length }
        in_use = found.sum(0.0) { |span, _length| span.end - span.begin }
        @fraction = whole.positive? ? in_use / whole : 1.0
      end

      def partial? = fraction < WHOLE_RUN
      def cover?(run, window) = @spans[run]&.cover?(window.closed_at) || false

      # The same work takes less time in the phase, and as long as before outside it.
      def dilute(change) = (1 / (1 - fraction + (fraction / (1 + change)))) - 1
    end
  end
end
