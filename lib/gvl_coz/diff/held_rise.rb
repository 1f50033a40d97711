# frozen_string_literal: true

require_relative "median"

module GvlCoz
  module Diff
    # How much longer one label holds the GVL, beyond what the machine explains. There are two clocks to tell that by:
    # the unchanged code of the other labels, and the label's own.
    class HeldRise
      # So many other labels outvote one that changed, and show how far labels drift apart between two runs.
      MANY = 3

      # That drift is at least this, as a standard deviation: with many labels, and with few.
      DRIFT = 0.02
      UNSEEN_DRIFT = 0.05

      # And it grows by this part of the machine's own change.
      UNEVEN = 0.25

      # What is slower than this is not put down to the machine.
      SLOWEST = Math.log(3)

      # If the places that changed had less of the time, the rest is a sound clock even on a machine this much faster.
      NEW_CODE = 0.1
      FASTEST = Math.log(0.6)

      # The chance with which the other labels' clock may be wrong in ruling a rise out.
      AGREEMENT = 0.025

      # `paces` are those of the other labels.
      def initialize(pair, paces)
        @pair = pair
        @paces = paces
      end

      def clock? = @paces.any? || @pair.code.varied?

      def surest(threshold, chance)
        own = @pair.code.rise
        return by_others unless own && trusted?(threshold)

        [by_others, own].max_by(1) { |rise| rise.interval(chance).low }.fetch(0)
      end

      # Rises that may be the true one: by its own clock, trusted or not, and as measured if there is no good clock.
      def possible = [plausible, (@pair.rise(:held).widen(UNSEEN_DRIFT) unless clock?)].compact

      private

      def plausible = (@pair.code.rise if @pair.pace > FASTEST)
      def many? = @paces.size >= MANY
      def new_work? = plausible&.logarithm.to_f.positive? && @pair.code.changed_share <= NEW_CODE

      # Code that got faster makes the rest look slower beside it. So the other clock must also put the rise above the
      # threshold, or for new work must not rule that out.
      def trusted?(threshold)
        other = by_others.interval(AGREEMENT)
        other.change > threshold || (new_work? && (!many? || other.high > threshold))
      end

      def by_others
        @by_others ||= begin
          rise = @pair.rise(:held).less(machine).widen(UNEVEN * machine)
          many? ? with_spread(rise) : rise.widen(UNSEEN_DRIFT)
        end
      end

      # Most labels may have got faster through code that this one does not use. So the machine is taken to be faster
      # only if this one has new work.
      def machine
        pace = many? ? Median.of(@paces) : @paces.max || @pair.pace
        [many? && new_work? ? pace : [pace, 0.0].max, SLOWEST].min
      end

      # The others' spread has their own noise in it, so only what is beyond this label's is added.
      def with_spread(rise)
        spread = Median.spread(@paces)
        drift = Math.sqrt([(spread**2) - @pair.rise(:held).variance, 0.0].max)
        rise.widen(DRIFT).widen(drift, @paces.size - 1).widen(spread * Math.sqrt(Math::PI / 2 / @paces.size))
      end
    end
  end
end
