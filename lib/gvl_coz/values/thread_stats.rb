# frozen_string_literal: true

require_relative "times"

module GvlCoz
  # One thread's times. Its id is gvl_coz's own, and is never reused within a process.
  class ThreadStats < Times
    attr_reader :id, :name

    def initialize(id, name, main, alive, counts)
      @id = id
      @name = name.freeze
      @main = main
      @alive = alive
      super(counts)
    end

    def main?
      @main
    end

    def alive?
      @alive
    end

    def to_h
      { id: id, name: name, alive: alive? }.merge(super)
    end

    private

    def with_counts(counts)
      ThreadStats.new(id, name, main?, alive?, counts)
    end
  end
end
