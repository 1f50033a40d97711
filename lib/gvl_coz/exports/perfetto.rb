# frozen_string_literal: true

module GvlCoz
  module Exports
    # The Chrome trace format. Its events must nest within a track, and a unit may begin and end in
    # the midst of a hold, so each thread's units and regions get a track below its own.
    class Perfetto
      # For one thread. Each mark is tried against every track, so past this they share the last.
      MOST_MARK_TRACKS = 64

      def initialize(processes, _start, warnings)
        @processes = processes
        @warnings = warnings
        @tid = 0
      end

      # On one line: Firefox Profiler takes several for a flame graph's text.
      def to_json(*) = JSON.generate(@processes.flat_map { |process| process_events(process) })

      private

      def process_events(process)
        labels = @warnings.empty? ? [] : [meta(process, 0, "process_labels", labels: @warnings.join(" "))]
        threads = process.markers.lanes.flat_map { |lane| thread_events(process, lane) }
        gaps = process.markers.gaps
        [meta(process, 0, "process_name", name: process.name), *labels, *threads,
         *(track(process, "gvl_coz", gaps) if gaps.any?), *counter(process)]
      end

      def thread_events(process, lane)
        name = lane.thread.name
        track(process, name, lane.states + lane.collections) +
          nested_sets(lane.marks).flat_map { |marks| track(process, "#{name}: units and regions", marks) }
      end

      def meta(process, tid, name, args) = { name:, ph: "M", pid: process.pid, tid:, args: }

      def track(process, name, markers)
        tid = (@tid += 1)
        events = outermost_first(markers).map do |marker|
          finish = marker.finish
          shape = finish ? { ph: "X", dur: (finish - marker.start) / 1e3 } : { ph: "i", s: "t" }
          { name: title(marker), cat: marker.category, pid: process.pid, tid:, ts: time(process, marker.start),
            **shape, args: marker.data }
        end
        [meta(process, tid, "thread_name", name:), meta(process, tid, "thread_sort_index", sort_index: tid), *events]
      end

      def title(marker)
        own = marker.data.values_at(:region, :label, :point).compact.first
        own.to_s.empty? ? marker.name : own
      end

      def counter(process)
        process.markers.waiting.map do |at, threads|
          { name: "Waiting threads", ph: "C", pid: process.pid, tid: 0, ts: time(process, at), args: { threads: } }
        end
      end

      def time(process, monotonic) = (monotonic - process.offset) / 1e3

      def outermost_first(markers)
        markers.sort_by.with_index { |marker, index| [marker.start, -(marker.finish || marker.start), index] }
      end

      # Fibers, and units that another thread finishes, overlap without nesting.
      def nested_sets(markers)
        sets = []
        outermost_first(markers).each do |marker|
          finish = marker.finish || marker.start
          set = sets.find { |_own, open| nests?(open, marker.start, finish) }
          set ||= sets.size < MOST_MARK_TRACKS ? sets.push([[], []]).last : sets.last
          set[0] << marker
          set[1] << finish
        end
        sets.map(&:first)
      end

      def nests?(open, start, finish)
        open.pop while open.any? && open.fetch(-1) <= start
        open.empty? || finish <= open.fetch(-1)
      end
    end
  end
end
