# frozen_string_literal: true

require_relative "../exports/markers"

module GvlCoz
  module Reports
    # What a process's threads did around one long wait. Times are milliseconds from its start.
    class WaitTimeline
      # More of either would be too small to see, and would slow the page.
      MOST_ITEMS = 4000
      MOST_LANES = 24

      # Nanoseconds on each side, so that even a short wait is seen among what led to it.
      SHORTEST_MARGIN = 10_000_000

      # Nanoseconds. Narrowing stops here, however much happens within it.
      SHORTEST_RANGE = 1000

      # As a multiple of the wait. Halving never quite removes the margin, so this little counts as none.
      MARGIN_GONE = 1.1

      def initialize(wait)
        @wait = wait
        @track = wait.track
        @texts = {}
      end

      # A bar is a kind, a start, an end, and the number of its text.
      def to_h
        from, to = range
        all = Exports::Markers.new(@track, from..to).lanes.select { |lane| involved?(lane) }
        shown = all.max_by(MOST_LANES) { |lane| weight(lane) }.sort_by { |lane| lane.thread.id }
        { from: time(from), to: time(to), lanes: shown.map { |lane| lane(lane) }, texts: @texts.keys,
          lanes_left_out: all.size - shown.size }
      end

      private

      def time(nanoseconds) = ((nanoseconds - @wait.start) / 1e6).round(4)
      def victim?(lane) = lane.thread.number == @wait.thread.number

      # A thread that only slept says nothing of the wait, unless it was in a unit.
      def involved?(lane)
        lane.states.any? { |state| state.category != :blocked } || lane.marks.any? { |mark| mark.category == :unit }
      end

      # As much on either side as the wait is long, or less where too much happens.
      def range
        margin = [@wait.time, SHORTEST_MARGIN].max
        from = [@wait.start - margin, @track.start].max
        to = [@wait.start + @wait.time + margin, @track.finish].min
        while to - from > SHORTEST_RANGE && @track.timeline.count(from, to) > MOST_ITEMS
          from = (from + @wait.start) / 2
          to = nearer_end(to)
        end
        [from, to]
      end

      # The margin goes first, and only then the wait itself.
      def nearer_end(to)
        has_margin = to > @wait.start + (@wait.time * MARGIN_GONE)
        kept = has_margin ? @wait.time : 0
        (to + @wait.start + kept) / 2
      end

      def weight(lane)
        return Float::INFINITY if victim?(lane)

        lane.states.select { |state| state.category == :held }.sum { |state| state.finish - state.start }.to_f
      end

      def lane(lane)
        marks = lane.marks.select { |mark| mark.finish && mark.name != "Idle" }
        bars = [*lane.states, *lane.collections, *marks].first(MOST_ITEMS).map do |marker|
          text_number = (@texts[text(marker)] ||= @texts.size)
          [marker.category, time(marker.start), time(marker.finish), text_number]
        end
        { name: lane.thread.name, victim: victim?(lane), bars: }
      end

      def text(marker)
        data = marker.data
        return "held longest by #{data[:holder]}" if data[:holder]

        data[:label] || data[:point] || data[:region] || (data[:reason] unless data[:reason] == "unknown") || ""
      end
    end
  end
end
