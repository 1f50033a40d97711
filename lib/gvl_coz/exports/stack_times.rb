# frozen_string_literal: true

require_relative "holders"
require_relative "../support/background_thread"

module GvlCoz
  module Exports
    # One process's nanoseconds held, waited and blocked, and of wait caused, for each stack, point and label.
    # The sums for a point and label are exact. The samples only say how its running time divides among stacks.
    class StackTimes
      # stack_row_kind, in offline/stack_times.h.
      RUNNING = 1
      SAMPLES = 2

      # The innermost frame of each kind that is not a place in the program.
      LEAVES = { 3 => "(GC)", 4 => "(asleep with the GVL)", 5 => Holders::HANDOVER, 6 => "(gvl_coz)" }.freeze

      def initialize(track, range, label: nil)
        @track = track
        ours = []
        track.all_threads.each { |thread| ours[thread.number] = BackgroundThread.named?(thread.name) }
        @rows = track.timeline.stack_times(range.begin, range.end, ours)
        @label = label
      end

      # Yields the names of a point and a label, a stack, a frame to add to it, and the four times.
      def each
        @rows.group_by { |row| row.first(2) }.each do |(point, label), rows|
          names = [@track.name("points", point), @track.name("labels", label)]
          next if @label && names.last != @label

          place(rows.map { |row| row.drop(2) }).each { |stack, leaf, times| yield names, stack, leaf, times }
        end
      end

      private

      def place(rows)
        samples, others = rows.partition { |row| row.first == SAMPLES }
        others.flat_map do |kind, stack, *times|
          kind == RUNNING && samples.any? ? share(times, samples) : [[stack, LEAVES[kind], times]]
        end
      end

      # A sample stands for an equal part of the time held, and for more of the wait the more threads were waiting.
      def share(times, samples)
        counts = samples.map { |row| row[2] }
        waiters = samples.map(&:last)
        parts = divide(times.first, counts).zip(divide(times.last, waiters.sum.zero? ? counts : waiters))
        samples.zip(parts).map { |row, (held, caused)| [row[1], nil, [held, 0, 0, caused]] }
      end

      # Into whole numbers that add up to it.
      def divide(whole, weights)
        total = weights.sum
        so_far = 0
        edges = [0, *weights.map { |weight| whole * (so_far += weight) / total }]
        edges.each_cons(2).map { |pair| pair.fetch(1) - pair.fetch(0) }
      end
    end
  end
end
