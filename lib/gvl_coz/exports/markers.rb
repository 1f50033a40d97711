# frozen_string_literal: true

require_relative "holders"
require_relative "lane"
require_relative "rows"
require_relative "../support/spool"
require_relative "../values/blame"

module GvlCoz
  module Exports
    # What a timeline shows of one process, cut to a range of its monotonic clock. It reads the process's timeline
    # once, and sorts what it finds into a Lane for each thread.
    class Markers
      # Integers that wait for the spool in one kind of list, over all the threads; and in any one list.
      GATHERED = 500_000
      BATCHES = (64..8192)

      attr_reader :track, :scope

      # A label leaves out the other units, but not their threads' states, which are what it waited behind.
      def initialize(track, range, spool = Spool.new, label: nil, scope: nil)
        @track = track
        @label = label && track.number_of("labels", label)
        @scope = track.scope(scope)
        @from = range.begin
        @to = range.end
        @sides = {}
        @holders = Holders.new
        @changes = Rows.new(spool, BATCHES.end) << [[@from, track.start].max, 0, 0]
        @by_number = make_lanes(spool)
        @shown = track.threads.to_h { |thread| [thread.number, @by_number.fetch(thread.number)] }
        @open = {}
        add_spans
        add_marks
        add_samples
        @by_number.each_value { |lane| lane.rows.each_value(&:flush) }
      end

      def lanes = @lanes ||= @shown.values.select(&:start).sort_by { |lane| lane.thread.id }

      # Yields each time at which the number of waiting threads changed, and by how much.
      def each_change_in_waiting
        time = nil
        sum = 0
        Rows.merge(@changes) do |at, _finish, change|
          yield time, sum if time && at != time
          sum = at == time ? sum + change : change
          time = at
        end
        yield time, sum if time
      end

      def gaps
        track.timeline.gaps.filter_map do |start, finish|
          next unless start <= @to && finish >= @from

          Lane::Marker.new("Events lost", :other, cut(start), cut(finish), Lane::NO_DATA)
        end
      end

      # Together the samples of running threads weigh as much as the GVL was held.
      def running_weight = @holders.total / [@samples, 1].max

      private

      def cut(time) = time.clamp(@from, @to)

      def make_lanes(spool)
        threads = track.all_threads.to_h { |thread| [thread.number, thread] }
        batch = (GATHERED / [threads.size, 1].max).clamp(BATCHES)
        threads.transform_values { |thread| Lane.new(thread, track, threads, @holders) { Rows.new(spool, batch) } }
      end

      def add_spans
        track.timeline.each_span(@from, @to) do |*span|
          number, kind, start, finish, _continues, _why, _stack, label, region = span
          next if start >= @to

          lane = @by_number.fetch(number)
          add_state(lane, span)
          lane.rows[:collections] << [cut(start), cut(finish), kind] if kind == Lane::GC
          @holders.add(holder(lane, kind, label, region), start, finish) if kind <= Lane::GC
        end
        @open.each { |number, row| close(@by_number.fetch(number), row) }
        @holders.forget
      end

      def holder(lane, kind, label, region)
        return @holders.number(Blame::GC) if kind == Lane::GC

        by_region = @sides[label || lane.thread.name] ||= {}
        by_region[region] ||=
          @holders.number([track.name("labels", label) || lane.thread.name, *track.name("regions", region)].join(" > "))
      end

      # A state stays open until its thread's next, since the next span may continue it.
      def add_state(lane, span)
        number, kind, start, finish, continues, why, stack, _label, _region, waker = span
        kind = Lane::HELD if kind == Lane::GC
        last = @open[number]
        return last[1] = cut(finish) if last && continues && last[2] == kind && last[1] == start

        close(lane, last) if last
        row = @open[number] = [cut(start), cut(finish), kind, stack]
        row.push(why, waker || Lane::NONE) unless kind == Lane::HELD
        count_waiting(number, row[0], 1) if kind == Lane::WAITED
      end

      def close(lane, row)
        if row[2] == Lane::WAITED
          count_waiting(lane.thread.number, row[1], -1)
          row.concat(@holders.during(row[0], row[1]))
        end
        lane.add_state(row)
      end

      def count_waiting(number, time, change) = (@changes << [time, 0, change] if @shown.key?(number))

      def add(number, list, row)
        lane = @by_number[number] or return
        lane.rows[list] << row
      end

      def add_marks
        track.timeline.each_unit(@from, @to) do |*unit|
          number, start, finish, point, label, queued, finished = unit
          next if @label && label != @label

          add(number, :units, [cut(start), cut(finish || start), finish ? Lane::UNIT : Lane::PROGRESS, point,
                               label || Lane::NONE, queued || Lane::NONE, finished ? 1 : 0])
        end
        track.timeline.each_region(@from, @to) do |number, start, finish, region|
          add(number, :regions, [cut(start), cut(finish), Lane::REGION, region || Lane::NONE])
        end
      end

      # A sample's finish puts it before any state that starts with it.
      def add_samples
        @samples = 0
        track.timeline.each_sample(@from, @to) do |number, time, stack, in_gc|
          @samples += 1 if add(number, :samples, [time, @to + 1, in_gc ? Lane::COLLECTING : Lane::RUNNING, stack])
        end
      end
    end
  end
end
