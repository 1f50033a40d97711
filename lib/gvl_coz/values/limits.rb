# frozen_string_literal: true

module GvlCoz
  # The seconds that the settings allow.
  module Limits
    # Of a mode. One that was forgotten still ends within the hour.
    DURATIONS = (0.1..3600.0)

    # Less is lost in the scheduler's noise, and more would trip a request's timeout.
    MAX_DELAYS = (0.001..10.0)
  end
  private_constant :Limits
end
