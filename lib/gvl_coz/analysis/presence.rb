# frozen_string_literal: true

module GvlCoz
  module Analysis
    # When each process, or each host, of one release was running. A segment shows only a moment of that.
    class Presence
      # It is there `from` one time `to` another, and has units at its `points` in at least one of its segments.
      Life = Struct.new(:from, :to, :segments, :points)

      # Its seconds within a range.
      class Life
        def within(range) = [[to, range.end].min - [from, range.begin].max, 0.0].max
      end

      # Lives of the release as a whole, between which no segment came from any process.
      attr_reader :stretches

      # `segments` are in order of time.
      def initialize(segments, pace)
        @pace = pace
        runs = segments.slice_when { |one, other| other.from - one.from > pace.longest }
        @stretches = runs.map { |own| Life.new(own.fetch(0).from, own.map(&:to).max, own, []) }
      end

      # A pid has been used again where its CPU time goes back.
      def processes
        stretches.flat_map do |stretch|
          stretch.segments.group_by { |card| [card.host, card.pid] }.values.flat_map do |same|
            same.slice_when { |one, other| other.cpu.to_f < one.cpu.to_f }.map { |own| life(own, stretch) }
          end
        end
      end

      def hosts
        stretches.flat_map { |stretch| stretch.segments.group_by(&:host).values.map { |own| life(own, stretch) } }
      end

      private

      # One that was seen within a gap of the stretch's start was there from the start. Any other began, on average,
      # half a gap before it was first seen. The same goes for its end.
      def life(segments, stretch)
        first, last = segments.values_at(0, -1) #: [FileCard, FileCard]
        from = first.from - stretch.from <= @pace.longest ? stretch.from : first.middle - reach(first)
        to = stretch.to - last.to <= @pace.longest ? stretch.to : last.middle + reach(last)
        Life.new(from, to, segments, segments.flat_map { |card| card.sums.points.keys }.uniq)
      end

      def reach(card) = [@pace.usual, card.sums.seconds].max / 2
    end
  end
end
