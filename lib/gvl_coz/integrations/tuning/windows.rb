# frozen_string_literal: true

module GvlCoz
  module Integrations
    module Tuning
      # Joins ticks into windows that are long enough to judge by, and keeps the last few.
      class Windows
        UNITS = 40

        # A window takes the least of `ticks`, and more of them while it has too few units.
        def initialize(ticks, kept)
          @ticks = ticks
          @kept = kept
          clear
        end

        # Returns the window that this tick completes, if any.
        def add(sample)
          window = @open = @open&.+(sample) || sample
          return if window.ticks < (window.units < UNITS ? @ticks.end : @ticks.begin)

          @open = nil
          @closed = [*@closed, window].last(@kept)
          window
        end

        def clear
          @open = nil
          @closed = []
        end

        def complete? = @closed.size == @kept
        def all?(&) = @closed.all?(&)
        def last = @closed.fetch(-1)
        def sum = @closed.reduce { |sum, window| sum + window } || raise(Error, "no window has closed")
      end
    end
  end
end
