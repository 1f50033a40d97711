# frozen_string_literal: true

require_relative "fleet_history"
require_relative "../formats/file_card"
require_relative "../formats/file_index"
require_relative "../support/lists"

module GvlCoz
  module Analysis
    # The few segments of a period that are read in full and replayed, in place of them all.
    class SegmentSample
      # In all. Replay takes about a second for each megabyte, and a report has a minute.
      MOST_BYTES = 12 << 20

      # For each kind of process. More would narrow no interval, since the model's own error is the larger part.
      MOST_SEGMENTS = 12

      # `skipped` turned out to be damaged between their ends.
      attr_reader :cards, :skipped

      # A kind of process is known by its busiest point.
      def initialize(period)
        @skipped = []
        kinds = period.segments.group_by { |card| card.sums.busiest_point }
        points = (period.points & kinds.keys).first(FleetHistory::POINTS)
        @cards = (points.empty? ? [nil] : points).flat_map do |point|
          choose(by_rate(kinds.fetch(point), point), MOST_BYTES / [points.size, 1].max)
        end
      end

      private

      def by_rate(cards, point) = cards.sort_by { |card| [card.sums.visits(point) / card.sums.seconds, card.from] }

      # Evenly from the quietest to the busiest, so that together they are like the whole.
      def choose(ordered, bytes)
        affordable = bytes * ordered.size / ordered.sum(&:bytes)
        count = affordable.clamp(1, [MOST_SEGMENTS, ordered.size].min)
        Lists.split(ordered, count).filter_map { |alike| alike.rotate(alike.size / 2).find { |card| sound?(card) } }
      end

      def sound?(card)
        FileCard.read(card.path, thorough: true)
        true
      rescue FileError => e
        @skipped << FileIndex::Skipped.new(card.path, e.message)
        false
      end
    end
  end
end
