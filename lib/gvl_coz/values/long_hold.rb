# frozen_string_literal: true

module GvlCoz
  # One holder's long holds of the GVL that made others wait.
  class LongHold
    # `seconds` is the length of hold that a waiter typically met. `stack` (innermost first) and `place`,
    # its innermost method in the user's code, are the longest one's. `victim` waited most: `cost` seconds.
    attr_reader :holder, :count, :seconds, :longest, :stack, :place, :victim, :cost

    def initialize(record, victim, cost)
      @holder, @count, @longest, @stack, @place, @inside =
        record.values_at("holder", "count", "longest", "stack", "place", "inside")
      @seconds = record["squares"].fdiv([record["total"], 1e-9].max)
      @victim = victim
      @cost = cost
      freeze
    end

    # False where the stack is only where the hold ended, and so may not show what took the time.
    def inside? = @inside

    def to_h = { holder:, count:, seconds:, longest:, place:, inside: inside?, stack:, victim:, cost: }

    def to_s
      Parts.load("support/figures")
      where = inside? ? " in #{place}" : " (ending in #{place})" if place
      "#{holder} held the GVL for #{Figures.time(seconds)} at a time#{where}, and cost " \
        "#{"other " if victim == holder}#{victim} #{Figures.time(cost)}"
    end
  end
end
