# frozen_string_literal: true

module GvlCoz
  # The objects allocated in each of the GC's size classes: "size80" is above 40 bytes and at most 80.
  class Allocations
    # `gc` is the time spent collecting, and `gc_waited` what other threads waited meanwhile.
    attr_reader :counts, :gc, :gc_waited

    def initialize(counts, gc:, gc_waited:)
      @counts = counts.freeze
      @gc = gc
      @gc_waited = gc_waited
      freeze
    end

    def [](size_class) = counts[size_class.to_s]
    def total = counts.values.sum

    def +(other) = combine(other, 1)
    def -(other) = combine(other, -1)
    def to_h = counts.transform_keys(&:to_sym).merge(gc:, gc_waited:)

    private

    def combine(other, sign)
      both = (counts.keys | other.counts.keys).to_h { |name| [name, self[name].to_i + (sign * other[name].to_i)] }
      Allocations.new(both, gc: gc + (sign * other.gc), gc_waited: gc_waited + (sign * other.gc_waited))
    end
  end
end
