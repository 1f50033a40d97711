# frozen_string_literal: true

module GvlCoz
  # Lengths of time, in buckets whose bounds are powers of two of a second. Bucket N counts what is
  # at most N and above N/2; the first, about a microsecond, also counts everything shorter.
  class Histogram
    def initialize(counts)
      @counts = counts.freeze
      freeze
    end

    def count
      counts.sum
    end

    # Each bucket's upper bound in seconds, and its count. Empty buckets are left out.
    def to_h
      buckets = counts.each_with_index.to_h { |count, index| [2.0**(index + Native::HISTOGRAM_FIRST_EXPONENT), count] }
      buckets.reject { |_bound, count| count.zero? }
    end

    def -(other)
      Histogram.new(counts.each_with_index.map { |count, index| count - other.counts.fetch(index, 0) })
    end

    protected

    attr_reader :counts
  end
end
