# frozen_string_literal: true

require "json"
require_relative "columns"
require_relative "frame_title"

module GvlCoz
  module Exports
    # One thread's tables for Firefox Profiler: each a set of parallel columns.
    class FirefoxThread
      CATEGORIES = {
        other: %w[Other grey], held: %w[Held green], waited: %w[Waited red], blocked: %w[Blocked lightblue],
        gc: %w[GC orange], unit: %w[Unit purple], region: %w[Region blue]
      }.freeze
      TYPES = CATEGORIES.keys.to_h { |name| [name, "gvl_coz.#{name}"] }.freeze
      CATEGORY_NUMBERS = CATEGORIES.keys.each_with_index.to_h.freeze

      # The innermost frame of a sample that was not running Ruby, or has no stack.
      STATES = { waited: "(waiting for the GVL)", blocked: "(blocked)", gc: "(GC)", held: "(running)" }.freeze
      MARKER_COLUMNS = %i[name category startTime endTime phase data].freeze
      FRAME_COLUMNS = %i[func line category subcategory address inlineDepth nativeSymbol innerWindowID implementation
                         column].freeze
      FUNC_COLUMNS = %i[name fileName lineNumber columnNumber isJS relevantForJS resource].freeze

      def initialize(process, lane, first)
        @process = process
        @lane = lane
        @first = first
        @recorded = process.markers.track.stacks
        @scope = process.markers.scope
        @numbers = Hash.new { |tables, name| tables[name] = {} }
        @stacks = {}
        @leaves = Hash.new { |states, state| states[state] = {} }
      end

      # The long tables come first, since they fill the others.
      def write(io)
        io << JSON.generate(identity).chop << %(,"samples":)
        Columns.write(io, %i[stack time weight], weightType: "tracing-ms") { |table| add_samples(table) }
        io << %(,"markers":)
        Columns.write(io, MARKER_COLUMNS) { |table| add_markers(table) }
        io << "," << JSON.generate(short_tables).delete_prefix("{")
      end

      private

      def short_tables
        { stackTable: table(%i[prefix frame category subcategory], @numbers[:stacks].keys),
          frameTable: table(FRAME_COLUMNS, @numbers[:frames].keys),
          funcTable: table(FUNC_COLUMNS, @numbers[:funcs].keys), resourceTable: table(%i[lib name host type], []),
          nativeSymbols: table(%i[libIndex address name functionSize], []), stringArray: @numbers[:strings].keys }
      end

      def identity
        { name: @lane.thread.name, isMainThread: @first, processType: "default", processName: @process.name,
          pid: @process.pid.to_s, tid: "#{@process.pid}.#{@lane.thread.id}", pausedRanges: [],
          processStartupTime: 0, processShutdownTime: nil, registerTime: time(@lane.start.to_i),
          unregisterTime: time(@lane.finish.to_i) }
      end

      def time(monotonic) = (monotonic - @process.offset) / 1e6
      def category(name) = CATEGORY_NUMBERS[name]
      def number(table, row) = @numbers[table][row] ||= @numbers[table].size

      def table(columns, rows)
        values = rows.empty? ? columns.map { [] } : rows.transpose
        columns.zip(values).to_h.merge(length: rows.size)
      end

      def add_markers(table)
        gaps = @first ? @process.markers.gaps : []
        @lane.markers(:states, :collections, :units, :regions).each do |marker|
          table << row(gaps.shift) while gaps.any? && gaps.fetch(0).start <= marker.start
          table << row(marker)
        end
        gaps.each { |gap| table << row(gap) }
      end

      def row(marker)
        finish = marker.finish
        [number(:strings, marker.name), category(marker.category), time(marker.start), finish && time(finish),
         finish ? 1 : 0, data(marker)]
      end

      def data(marker)
        return if marker.data.empty?

        data = { type: TYPES[marker.category], **marker.data }
        data[:name] = data[:label] || data[:point] if marker.category == :unit
        data
      end

      def add_samples(table)
        @lane.each_sample(@process.markers.running_weight) do |at, recorded, state, weight|
          table << [@leaves[state][recorded] ||= leaf(stack(recorded), state), time(at), weight / 1e6]
        end
      end

      def leaf(prefix, state)
        return prefix if prefix && state == :held

        add_call(prefix, [STATES.fetch(state), nil, nil], nil, state)
      end

      def stack(recorded)
        missing = []
        while !@stacks.key?(recorded) && (call = @recorded.call(recorded))
          missing << [recorded, call]
          recorded = call[0]
        end
        missing.reverse.reduce(@stacks[recorded]) do |prefix, (own, (_parent, frame, line))|
          row = @recorded.frame(frame)
          @stacks[own] = FrameTitle.shown?(row, @scope) ? add_call(prefix, row, line.nonzero?, :held) : prefix
        end
      end

      def add_call(prefix, frame, line, state)
        title, file = FrameTitle.with_file(frame, @scope)
        names = [number(:strings, title), file && number(:strings, file)]
        func = number(:funcs, [*names, frame[2], nil, false, false, -1])
        row = number(:frames, [func, line, category(state), 0, -1, 0, nil, 0, nil, nil])
        number(:stacks, [prefix, row, category(state), 0])
      end
    end
  end
end
