# frozen_string_literal: true

require_relative "../support/forks"

module GvlCoz
  # Reads the counts that the GC keeps anyway, so that allocating costs no more than before.
  module AllocationCounter
    def self.counts
      heaps = GC.stat_heap.values.to_h { |heap| ["size#{heap[:slot_size]}", heap[:total_allocated_objects].to_i] }
      heaps.merge(@at_fork || {}) { |_name, count, inherited| count - inherited }
    end

    def self.since(earlier) = counts.merge(earlier) { |_name, count, before| count - before }

    # A child's other counts start from zero, but the GC's do not.
    def self.restart_in_children
      @restart_in_children ||= Forks.in_child do
        @at_fork = nil
        @at_fork = counts
      end
    end
  end
  private_constant :AllocationCounter
end
