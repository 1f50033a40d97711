# frozen_string_literal: true

require "json"
require_relative "columns"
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

      def write(io)
        threads = @processes.flat_map { |process| process.markers.lanes.map { |lane| [process, lane] } }
        io << %({"meta":#{JSON.generate(meta(threads.size))},"libs":[],"threads":)
        list(io, threads) do |process, lane|
          FirefoxThread.new(process, lane, lane.equal?(process.markers.lanes.first)).write(io)
        end
        io << %(,"counters":)
        list(io, @processes) { |process| counter(io, process, threads.index { |own, _lane| own.equal?(process) }) }
        io << "}"
      end

      private

      def list(io, items)
        io << "["
        items.each_with_index do |item, index|
          io << "," if index.positive?
          yield item
        end
        io << "]"
      end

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
      def counter(io, process, main_thread)
        facts = { name: "Waiting threads", category: "GVL", description: "Threads waiting for the GVL", color: "red",
                  pid: process.pid.to_s, mainThreadIndex: main_thread }
        io << JSON.generate(facts).chop << %(,"samples":)
        Columns.write(io, %i[time count]) do |table|
          process.markers.each_change_in_waiting { |time, change| table << [(time - process.offset) / 1e6, change] }
        end
        io << "}"
      end
    end
  end
end
