# frozen_string_literal: true

require "json"

module GvlCoz
  module Exports
    # The Chrome trace format. Its events must nest within a track, and a unit may begin and end in
    # the midst of a hold, so each thread's units and regions get a track below its own.
    class Perfetto
      # For one thread. Each mark is tried against every track, so past this they share the last.
      MOST_MARK_TRACKS = 64

      # Events. One call of the JSON generator is much quicker than many.
      BATCH = 2000

      def initialize(processes, _start, warnings)
        @processes = processes
        @warnings = warnings
        @tid = 0
        @events = []
      end

      # On one line: Firefox Profiler takes several for a flame graph's text.
      def write(io)
        @io = io << "["
        @processes.each { |process| add_process(process) }
        io << JSON.generate(@events).delete_prefix("[")
      end

      private

      # A full batch is written only when another event follows it, and its comma.
      def add(event)
        if @events.size == BATCH
          @io << JSON.generate(@events).b[1...-1] << ","
          @events.clear
        end
        @events << event
      end

      def add_process(process)
        add_meta(process, 0, "process_name", name: process.name)
        add_meta(process, 0, "process_labels", labels: @warnings.join(" ")) if @warnings.any?
        process.markers.lanes.each { |lane| add_lane(process, lane) }
        gaps = process.markers.gaps
        add_track(process, "gvl_coz").then { |tid| gaps.each { |gap| add_marker(process, tid, gap) } } if gaps.any?
        add_counter(process)
      end

      # Fibers, and units that another thread finishes, overlap without nesting, and need more than one track.
      def add_lane(process, lane)
        name = lane.thread.name
        own = add_track(process, name)
        lane.markers(:states, :collections).each { |marker| add_marker(process, own, marker) }
        tracks = {}
        lane.marks.each do |marker|
          finish = marker.finish || marker.start
          tid = track_for(tracks, marker.start, finish) || add_track(process, "#{name}: units and regions")
          (tracks[tid] ||= []) << finish
          add_marker(process, tid, marker)
        end
      end

      # `tracks` has the finishes of what is open in each. Nil if it needs a new one.
      def track_for(tracks, start, finish)
        tracks.each { |tid, open| return tid if nests?(open, start, finish) }
        tracks.keys.last if tracks.size == MOST_MARK_TRACKS
      end

      def add_meta(process, tid, name, args) = add({ name:, ph: "M", pid: process.pid, tid:, args: })

      def add_track(process, name)
        tid = (@tid += 1)
        add_meta(process, tid, "thread_name", name:)
        add_meta(process, tid, "thread_sort_index", sort_index: tid)
        tid
      end

      def add_marker(process, tid, marker)
        finish = marker.finish
        event = { name: title(marker), cat: marker.category.name, pid: process.pid, tid:,
                  ts: time(process, marker.start), ph: finish ? "X" : "i", args: marker.data }
        finish ? event[:dur] = (finish - marker.start) / 1e3 : event[:s] = "t"
        add(event)
      end

      def title(marker)
        own = marker.data[:region] || marker.data[:label] || marker.data[:point]
        own.nil? || own.empty? ? marker.name : own
      end

      def add_counter(process)
        threads = 0
        process.markers.each_change_in_waiting do |at, change|
          threads += change
          add({ name: "Waiting threads", ph: "C", pid: process.pid, tid: 0, ts: time(process, at), args: { threads: } })
        end
      end

      def time(process, monotonic) = (monotonic - process.offset) / 1e3

      def nests?(open, start, finish)
        open.pop while open.any? && open.fetch(-1) <= start
        open.empty? || finish <= open.fetch(-1)
      end
    end
  end
end
