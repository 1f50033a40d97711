# frozen_string_literal: true

module GvlCoz
  # Where one thread's time went, or the sum for several. Times are in seconds.
  # Every reader returns nil if the time was not measured.
  class Times
    NANOSECONDS = 1e9
    ZERO_COUNTS = [0, 0, 0, 0, 0, 0].freeze
    private_constant :NANOSECONDS, :ZERO_COUNTS

    # counts: held, waited, blocked and GC nanoseconds, releases, preemptions.
    def initialize(counts = ZERO_COUNTS)
      @counts = counts.freeze
      freeze
    end

    def held
      seconds(0)
    end

    def waited
      seconds(1)
    end

    def blocked
      seconds(2)
    end

    # The part of `held` spent in garbage collection.
    def gc
      seconds(3)
    end

    def releases
      counts[4]
    end

    # The releases that were not the thread's own choice to block: a timeslice's end, or Thread.pass.
    def preemptions
      counts[5]
    end

    def wall
      held.to_f + waited.to_f + blocked.to_f if measured?
    end

    def measured?
      !counts.empty?
    end

    def +(other)
      with_counts(other.measured? ? counts.zip(other.counts).map { |own, more| own + more.to_i } : [])
    end

    def -(other)
      with_counts(other.measured? ? counts.zip(other.counts).map { |own, less| own - less.to_i } : [])
    end

    def to_h
      { wall: wall, held: held, waited: waited, blocked: blocked, gc: gc, releases: releases, preemptions: preemptions }
    end

    def inspect
      readings = to_h.map { |key, value| "#{key}=#{value.is_a?(Float) ? value.round(6) : value.inspect}" }
      "#<#{self.class} #{readings.join(" ")}>"
    end

    protected

    attr_reader :counts

    private

    def with_counts(counts)
      Times.new(counts)
    end

    def seconds(index)
      count = counts[index]
      count && (count / NANOSECONDS)
    end
  end
end
