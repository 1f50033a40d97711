# frozen_string_literal: true

require_relative "../support/clock"

module GvlCoz
  # One unit of work in progress, from GvlCoz.begin_unit. Any thread may finish it.
  class Unit
    attr_reader :label

    def initialize(point, stamp)
      @point = point
      @label = nil
      @arrival = nil
      @stamp = stamp
    end

    def label=(label)
      return if frozen?

      @label = label
      stamp = @stamp
      Native.label_unit(stamp, label.to_s) if stamp && label
    end

    # When the work arrived, if it then had to wait for a worker: a Time, or seconds on the monotonic clock.
    def arrived_at=(time)
      unless time.nil? || time.is_a?(Time) || (time.is_a?(Numeric) && time.real?)
        raise TypeError, "arrived_at must be a Time or monotonic seconds, not #{time.class}"
      end
      return if frozen?

      seconds = time.is_a?(Time) ? Clock.now - (Time.now - time) : time && Float(time)
      @arrival = (seconds if seconds && (seconds - Clock.now).abs < 1e8) # A bad header must not fail a request.
    end

    # Counts the unit and its latency. Only the first call does anything.
    def finish
      stamp = @stamp
      return unless stamp

      @stamp = nil
      Native.finish_unit(stamp, @point, @label&.to_s, @arrival)
    end

    # Shared by all units begun while nothing follows them, so that beginning one allocates nothing.
    UNCOUNTED = new(:none, nil).freeze
  end
end
