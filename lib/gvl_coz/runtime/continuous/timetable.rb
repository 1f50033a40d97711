# frozen_string_literal: true

module GvlCoz
  module Continuous
    # When segments begin. The gaps are random, so that a fleet never records all at once, and work that comes at
    # fixed times is not always missed.
    class Timetable
      # For each segment that a long wait sets off, at least so many times `every` must pass.
      LONG_WAIT_SPACING = 3

      attr_reader :next_at

      def initialize(segment, every, now, random = Random.new)
        @segment = segment
        @every = every
        @random = random
        @next_at = now + (every * random.rand)
        @long_wait_from = now
      end

      # True once for each segment. It plans from now, so that a process that was stopped has none to make up.
      def due?(now)
        return false if now < next_at

        @next_at = now + @segment + (2 * (@every - @segment) * @random.rand)
        true
      end

      def room_for_long_wait?(now) = now >= @long_wait_from
      def took_long_wait(now) = @long_wait_from = now + (LONG_WAIT_SPACING * @every)
    end
  end
end
