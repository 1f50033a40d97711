# frozen_string_literal: true

module GvlCoz
  # Stretches of time, each a pair of its start and its end.
  module Spans
    # The time that lies in at least one of them.
    def self.covered(spans)
      reached = total = 0
      spans.sort.each do |from, to|
        total += [to - [from, reached].max, 0].max
        reached = [reached, to].max
      end
      total
    end
  end
  private_constant :Spans
end
