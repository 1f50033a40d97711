# frozen_string_literal: true

module GvlCoz
  # How a file holds latencies: bucket N runs from 2**(N/64) to 2**((N+1)/64) nanoseconds, and the
  # buckets in use are listed flat, each as its distance from the one before and its count.
  module LatencyBuckets
    PER_DOUBLING = 64.0

    def self.seconds(position)
      (2.0**(position / PER_DOUBLING)) / 1e9
    end

    def self.number(nanoseconds, per_doubling = PER_DOUBLING) = (Math.log2([nanoseconds, 1].max) * per_doubling).floor

    # Pairs of a bucket's number and its count, in rising order.
    def self.decode(flat)
      bucket = 0
      flat.each_slice(2).map { |gap, count| [bucket += gap.to_i, count.to_i] }
    end

    # The reverse, from such pairs in any order.
    def self.encode(counts)
      before = 0
      counts.sort.flat_map { |bucket, count| [bucket - before, count].tap { before = bucket } }
    end

    # The pairs of several flat lists together. It is much of a long analysis, so it reads the lists in place.
    def self.merge(lists)
      all = []
      lists.each do |flat|
        bucket = index = 0
        while (gap = flat[index])
          bucket += gap
          all[bucket] = (all[bucket] || 0) + flat[index + 1]
          index += 2
        end
      end
      all.each_index.filter_map { |bucket| [bucket, all[bucket]] if all[bucket] }
    end

    def self.longest(flat)
      bucket, = decode(flat).last
      bucket ? seconds(bucket + 1.0) : 0.0
    end
  end
  private_constant :LatencyBuckets
end
