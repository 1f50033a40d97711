# frozen_string_literal: true

require_relative "firefox_thread"

module GvlCoz
  module Exports
    # Firefox Profiler's processed format, at a version that the viewer upgrades by itself.
    class Firefox
      FIELDS = {
        waited: { holder: "Chief holder", holders: "Held by", reason: "Released for", waker: "Woken by" },
        blocked: { reason: "Reason", waker: "Woken by" },
        unit: { name: "Name", point: "Point", label: "Label", queued: "Queued before", unfinished: "Unfinished" },
        region: { region: "Region" }
      }.freeze

      # `start` is the wall time of profile time 0.
      def initialize(processes, start, warnings)
        @processes = processes.reject { |process| process.markers.lanes.empty? }
        @start = start
        @warnings = warnings
      end

      def to_json(*)
        threads = []
        counters = @processes.map do |process|
          first = threads.size
          process.markers.lanes.each { |lane| threads << FirefoxThread.new(process, lane, threads.size == first).to_h }
          counter(process, first)
        end
        JSON.generate({ meta: meta(threads.size), libs: [], threads:, counters: })
      end

      private

      def meta(thread_count)
        notes = @warnings.map { |value| { label: "Warning", format: "string", value: } }
        { version: 28, preprocessedProfileVersion: 48, interval: 1, startTime: @start / 1e6, processType: 0,
          product: "gvl_coz", stackwalk: 0, symbolicated: true, markerSchema: FIELDS.keys.map { |kind| schema(kind) },
          categories: FirefoxThread::CATEGORIES.values.map do |name, color|
            { name:, color:, subcategories: ["Other"] }
          end,
          initialVisibleThreads: (0...thread_count).to_a, usesOnlyOneStackType: true,
          doesNotUseFrameImplementation: true, sourceCodeIsNotOnSearchfox: true,
          extra: notes.empty? ? [] : [{ label: "gvl_coz", entries: notes }] }
      end

      def schema(category)
        fields = FIELDS.fetch(category)
        label = "{marker.data.#{fields.keys.first}}"
        { name: "gvl_coz.#{category}", chartLabel: label, tableLabel: label,
          display: ["marker-chart", "marker-table", *("timeline-overview" if category == :waited)],
          data: fields.map do |key, text|
            { key:, label: text, format: key == :queued ? "duration" : "string", searchable: key != :queued }
          end }
      end

      # The viewer adds up a counter's changes.
      def counter(process, main_thread)
        times, counts = process.markers.waiting.transpose
        changes = [0, *counts].each_cons(2).map { |before, after| after.to_i - before.to_i }
        { name: "Waiting threads", category: "GVL", description: "Threads waiting for the GVL", color: "red",
          pid: process.pid.to_s, mainThreadIndex: main_thread,
          samples: { time: times.to_a.map { |time| (time - process.offset) / 1e6 }, count: changes,
                     length: changes.size } }
      end
    end
  end
end
