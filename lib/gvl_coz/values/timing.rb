# frozen_string_literal: true

require_relative "times"

module GvlCoz
  # What GvlCoz.measure found, and the value of its block.
  class Timing < Times
    attr_reader :value

    def initialize(value, counts)
      @value = value
      super(counts)
    end
  end
end
