# frozen_string_literal: true

module GvlCoz
  module Integrations
    module Tuning
      # One step of the thread count, from when it is taken until it is kept or undone.
      class Trial
        # Parts of the throughput. A loss beyond the first is harm, and a gain under the second is none.
        HARM = 0.06
        GAIN = 0.04

        # A step that promised less than this is not blamed for giving nothing.
        PROMISE = 0.1

        # After so many, a step up that is still in doubt stays. After half as many, a step down is undone.
        MOST_TICKS = 12

        attr_reader :from, :before

        # `output` is the throughput to keep. For steps down it is the best since the first, so
        # that small losses cannot add up.
        def initialize(from, to, before, output, probe:)
          @probe = probe
          @from = from
          @to = to
          @before = before
          @output = output
          @after = nil
        end

        def up? = @to > @from
        def probe? = @probe

        # :helped, :kept, :hurt or :useless, or nil while it is too early to say. Behind a lock the count of units
        # is the steadier measure of throughput, and with a full GVL the output is, so a change must show in both.
        def judge(window)
          after = @after = @after&.+(window) || window
          gain = @output.positive? ? (after.output / @output) - 1 : 0.0
          more_units = (after.rate / @before.rate) - 1
          up? ? judge_up(after, gain, more_units) : judge_down(after, gain, more_units)
        end

        private

        def judge_down(after, gain, more_units)
          return :hurt if probe? && @before.gvl_full? && after.waits_as?(@before) && after.too_few?(@to)
          return :kept unless gain < -HARM && more_units < -HARM / 2

          :hurt if [gain, more_units].max < -2 * HARM || after.ticks >= MOST_TICKS / 2
        end

        # With threads to spare, it is the arrivals that set the throughput.
        def judge_up(after, gain, more_units)
          return :kept unless @before.all_busy?(@from) && after.all_busy?(@to)
          return gain > promised / 2 ? :helped : :kept if gain >= GAIN && more_units >= GAIN

          judge_no_gain(after, gain)
        end

        def judge_no_gain(after, gain)
          return :kept if promised < PROMISE && gain >= -HARM
          return gain < -HARM ? :hurt : :useless if gain < promised - noise(after)

          :kept if after.ticks >= MOST_TICKS
        end

        def promised
          by_turns = (1 - @before.shortfall(@to)) / (1 - @before.shortfall(@from))
          [by_turns, 1 / @before.utilisation].min - 1
        end

        # Three standard errors, for units whose sizes vary as much as their mean.
        def noise(after) = 3 * Math.sqrt((1.0 / @before.units) + (1.0 / after.units))
      end
    end
  end
end
