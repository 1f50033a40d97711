# frozen_string_literal: true

require_relative "rows"

module GvlCoz
  module Exports
    # What a timeline shows of one thread. Its states follow one another, its collections lie within them, and its
    # marks are units and regions. Each is kept as a row of integers, and is a Marker only while it is yielded.
    class Lane
      # A row's third number. The first four are span_kind, in offline/timeline.h. What follows it is:
      HELD = 0      # its stack
      GC = 1
      WAITED = 2    # its stack, reason and waker, and then its chief holders
      BLOCKED = 3   # its stack, reason and waker
      UNIT = 4      # its point, label, time queued, and 1 if it finished
      PROGRESS = 5  # the same
      REGION = 6    # its name
      RUNNING = 7   # a sample's stack
      COLLECTING = 8

      # In place of nil.
      NONE = -1

      CATEGORIES = %i[held gc waited blocked unit unit region held gc].freeze
      REASONS = ["unknown", "preempted", "sleep or timeout", "I/O or C code", "waited for a thread",
                 "waited for a thread, with a timeout"].freeze
      NO_DATA = {}.freeze

      # A viewer draws a sample as far as halfway to the next, so a longer state gets one at each end.
      LONG_STATE = 1_000_000

      # An instant has no `finish`.
      Marker = Struct.new(:name, :category, :start, :finish, :data)

      # `start` and `finish` are those of its states together, and nil while it has none.
      attr_reader :thread, :rows, :start, :finish

      # `threads` has the process's threads by number, and the block makes an empty Rows.
      def initialize(thread, track, threads, holders)
        @thread = thread
        @track = track
        @threads = threads
        @holders = holders
        @rows = Hash.new { |lists, name| lists[name] = yield }
      end

      def add_state(row)
        @start ||= row[0]
        @finish = row[1]
        rows[:states] << row
      end

      def states = markers(:states)
      def collections = markers(:collections)
      def marks = markers(:units, :regions)

      # Those of several lists, in order of time, and the outermost first.
      def markers(*lists)
        Enumerator.new { |out| Rows.merge(*rows.slice(*lists).values) { |row| out << marker(row) } }
      end

      # Yields the time, stack, category and weight of its samples: while it ran, and wherever it waited or was blocked.
      def each_sample(running_weight)
        Rows.merge(*rows.slice(:samples, :states).values) do |start, finish, kind, stack|
          next if kind == HELD

          category = CATEGORIES.fetch(kind)
          next yield start, stack, category, running_weight if kind >= RUNNING
          next yield start, stack, category, finish - start if finish - start <= LONG_STATE

          yield start, stack, category, (finish - start) / 2
          yield finish - 1, stack, category, (finish - start) / 2
        end
      end

      private

      def marker(row)
        start, finish, kind = row
        case kind
        when HELD then Marker.new("GVL held", :held, start, finish, NO_DATA)
        when GC then Marker.new("GC", :gc, start, finish, NO_DATA)
        when WAITED then Marker.new("GVL waited", :waited, start, finish, cause(row))
        when BLOCKED then Marker.new("Blocked", :blocked, start, finish, cause(row))
        when UNIT then Marker.new("Unit", :unit, start, finish, unit(row))
        when PROGRESS then Marker.new("Progress", :unit, start, nil, unit(row))
        else region(row)
        end
      end

      def cause(row)
        data = { reason: REASONS.fetch(row[4]) }
        @threads[row[5]]&.then { |waker| data[:waker] = waker.name }
        @holders.describe(row.drop(6), data) if row[2] == WAITED
        data
      end

      def unit(row)
        _start, _finish, _kind, point, label, queued, finished = row
        { point: name("points", point), label: name("labels", label), queued: (queued / 1e6 unless queued == NONE),
          unfinished: (true if finished.zero?) }.compact
      end

      def region(row)
        region = name("regions", row[3])
        Marker.new(region ? "Region" : "Idle", :region, row[0], row[1], region ? { region: } : NO_DATA)
      end

      def name(kind, number) = (@track.name(kind, number) unless number == NONE)
    end
  end
end
