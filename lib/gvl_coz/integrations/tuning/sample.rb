# frozen_string_literal: true

module GvlCoz
  module Integrations
    # The tuner, which chooses a server's thread count. docs/tuner.md explains it.
    module Tuning
      # What a process did in some ticks. `held` and `waited` are the seconds of all its threads. `worked` and `blocked`
      # are the seconds held and blocked inside units, so they leave out idle threads.
      Sample = Struct.new(:ticks, :seconds, :units, :held, :waited, :worked, :blocked)

      # What follows from it.
      class Sample
        # The part of the most that the GVL allows, which the count that is aimed at may go without.
        AIM = 0.03

        # Counts beyond this are not told apart.
        MOST_NEEDED = 1000

        def +(other) = Sample.new(*to_a.zip(other.to_a).map(&:sum))

        def utilisation = held / seconds

        def rate = units / seconds

        # Throughput, as the GVL's time in units. Unlike a count of units, it does not move with their sizes.
        def output = worked / seconds

        # Hand-overs keep some processes from ever reaching the first figure, however many threads queue.
        def gvl_full? = utilisation >= 0.85 || (utilisation >= 0.7 && waited >= seconds)

        def all_busy?(threads) = held + waited + blocked >= 0.85 * threads * seconds

        def mostly_idle?(threads) = held + waited + blocked < 0.5 * threads * seconds

        # The threads that would fill the GVL if they took perfect turns.
        def turns = (held + blocked) / [held, 1e-6].max

        # The part of the time for which the GVL would be free, because that many threads were all blocked at once.
        # This is Erlang's loss formula, which does not assume perfect turns.
        def shortfall(threads) = (1..threads).reduce(1.0) { |loss, count| next_loss(loss, count) }

        # The fewest threads that would keep the GVL full of this work.
        def needed
          loss = 1.0
          (1..MOST_NEEDED).find { |count| (loss = next_loss(loss, count)) <= AIM } || MOST_NEEDED
        end

        # Between the two lies a band of counts that are left alone, so that noise moves nothing.
        def too_few?(threads) = shortfall(threads) > 2 * AIM
        def too_many?(threads) = shortfall(threads - 1) <= AIM / 2

        # Whether as much of it is waiting, which it would not be at another count if the waits were a queue.
        def waits_as?(other) = like?(other, 1.15)

        def like?(other, factor) = (turns / other.turns).between?(1 / factor, factor)

        private

        def next_loss(loss, count)
          load = (turns - 1) * loss
          load / (count + load)
        end
      end
    end
  end
end
