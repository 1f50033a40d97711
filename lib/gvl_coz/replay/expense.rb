# frozen_string_literal: true

module GvlCoz
  module Replay
    # What one kind of unit spent at one stack, in seconds. offline/replay/model.h describes the members.
    Expense = Struct.new(:stack, :label, :resource, :of_job, :sends, :waits, :callers, :running, :gc, :outside,
                         :waited, :queued, :obstructing)

    # A label is its name here, or nil.
    class Expense
      WHOLE_NUMBERS = 7

      def self.unpack(packed, track)
        packed.unpack("d*").each_slice(members.size).map do |row|
          stack, label, resource, of_job, *counts = row.shift(WHOLE_NUMBERS).map(&:to_i)
          new(stack, (track.name("labels", label) if label >= 0), resource, of_job == 1, *counts, *row)
        end
      end

      # With nothing in its way.
      def own_time = running + gc + outside
    end
  end
end
