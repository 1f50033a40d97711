# frozen_string_literal: true

require_relative "holders"
require_relative "../values/blame"

module GvlCoz
  module Exports
    # What a timeline shows of one process, cut to a range of its monotonic clock.
    class Markers
      # By span_kind, in offline/timeline.h.
      STATES = [["GVL held", :held], ["GVL held", :held], ["GVL waited", :waited], ["Blocked", :blocked]].freeze
      GC = 1
      REASONS = ["unknown", "preempted", "sleep or timeout", "I/O or C code", "waited for a thread",
                 "waited for a thread, with a timeout"].freeze

      # A viewer draws a sample as far as halfway to the next, so a longer state gets one at each end.
      LONG_STATE = 1_000_000

      # An instant has no `finish`.
      Marker = Struct.new(:name, :category, :start, :finish, :data, :stack)
      Sample = Struct.new(:time, :stack, :category, :weight)

      # One thread. Its `states` follow one another, GC lies within them, and `marks` are units and regions.
      Lane = Struct.new(:thread, :states, :collections, :marks, :running)

      attr_reader :track

      def initialize(track, range)
        @track = track
        @from = range.begin
        @to = range.end
        @sides = {}
        @by_number = track.all_threads.to_h { |thread| [thread.number, Lane.new(thread, [], [], [], [])] }
        @holders = Holders.new
        add_spans
        add_marks
        add_samples
      end

      def lanes
        @lanes ||= track.threads.sort_by(&:id).map { |thread| @by_number.fetch(thread.number) }
                        .select { |lane| lane.states.any? }
      end

      # Each time at which the number of waiting threads changed, and that number.
      def waiting
        changes = Hash.new(0).merge!([@from, track.start].max => 0)
        waits.each do |wait|
          changes[wait.start] += 1
          changes[wait.finish] -= 1
        end
        count = 0
        changes.sort.map { |time, change| [time, count += change] }
      end

      def gaps
        track.timeline.gaps.filter_map do |start, finish|
          marker("Events lost", :other, start, finish) if start <= @to && finish >= @from
        end
      end

      # A thread's stack while it ran, and wherever it waited or was blocked, in order of time.
      def samples(lane)
        off = lane.states.reject { |state| state.category == :held }.flat_map do |state|
          length = state.finish - state.start
          times = length > LONG_STATE ? [state.start, state.finish - 1] : [state.start]
          times.map { |time| Sample.new(time, state.stack, state.category, length / times.size) }
        end
        (lane.running + off).sort_by(&:time)
      end

      private

      def waits = lanes.flat_map(&:states).select { |state| state.category == :waited }

      def marker(name, category, start, finish, data = {})
        Marker.new(name, category, start.clamp(@from, @to), finish&.clamp(@from, @to), data)
      end

      def add_spans
        track.timeline.each_span(@from, @to) do |*span|
          number, kind, start, finish, _continues, _why, _stack, label, region = span
          next if start >= @to

          lane = @by_number.fetch(number)
          add_state(lane, span)
          lane.collections << marker("GC", :gc, start, finish) if kind == GC
          @holders.add(holder_name(lane, kind, label, region), start, finish) if kind <= GC
        end
        @holders.explain(waits)
      end

      def holder_name(lane, kind, label, region)
        return Blame::GC if kind == GC

        @sides[[label || lane.thread.name, region]] ||=
          [track.name("labels", label) || lane.thread.name, *track.name("regions", region)].join(" > ")
      end

      def add_state(lane, span)
        _number, kind, start, finish, continues, why, stack, _label, _region, waker = span
        name, category = STATES.fetch(kind)
        last = lane.states.last
        return last.finish = [finish, @to].min if last && continues && last.category == category && last.finish == start

        data = kind <= GC ? {} : { reason: REASONS.fetch(why), waker: @by_number[waker]&.thread&.name }.compact
        lane.states << marker(name, category, start, finish, data).tap { |state| state.stack = stack }
      end

      def add_marks
        track.timeline.each_unit(@from, @to) do |*unit|
          number, start, finish, point, label, queued, finished = unit
          data = { point: track.name("points", point), label: track.name("labels", label), queued: queued&./(1e6),
                   unfinished: (true unless finished) }.compact
          @by_number[number]&.marks&.push(marker(finish ? "Unit" : "Progress", :unit, start, finish, data))
        end
        track.timeline.each_region(@from, @to) do |number, start, finish, region|
          data = { region: track.name("regions", region) }.compact
          @by_number[number]&.marks&.push(marker(region ? "Region" : "Idle", :region, start, finish, data))
        end
      end

      # Together the samples weigh as much as the GVL was held.
      def add_samples
        track.timeline.each_sample(@from, @to) do |number, time, stack, in_gc|
          @by_number[number]&.running&.push(Sample.new(time, stack, in_gc ? :gc : :held, 0))
        end
        all = @by_number.values.flat_map(&:running)
        all.each { |sample| sample.weight = @holders.total / all.size }
      end
    end
  end
end
