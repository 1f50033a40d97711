# frozen_string_literal: true

module GvlCoz
  # One unit of work in progress, from GvlCoz.begin_unit. Any thread may finish it.
  class Unit
    attr_reader :label

    def initialize(point, stamp)
      @point = point
      @label = nil
      @stamp = stamp
    end

    def label=(label)
      @label = label unless frozen?
    end

    # Counts the unit and its latency. Only the first call does anything.
    def finish
      stamp = @stamp
      return unless stamp

      @stamp = nil
      Native.finish_unit(stamp, @point, @label&.to_s)
    end

    # Shared by all units begun while no profile runs, so that beginning one allocates nothing.
    UNCOUNTED = new(:none, nil).freeze
  end
end
