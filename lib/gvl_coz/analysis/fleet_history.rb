# frozen_string_literal: true

require_relative "pace"
require_relative "presence"
require_relative "release_history"

module GvlCoz
  module Analysis
    # All that a fleet's scheduled segments say from their sums alone: its releases, and the trend of each.
    class FleetHistory
      # Seconds that a period may last. Those under an hour are for a short history, so that it too has a trend.
      SHORT_LENGTHS = [60, 300, 600, 900, 1800].freeze
      LONG_LENGTHS = [1, 2, 3, 6, 12, 24].map { |hours| hours * 3600 }.freeze
      MOST_SHORT = 24
      MOST_LONG = 200

      # From each process, in each period.
      FEWEST_SEGMENTS = 2.5

      # The busiest, in each release.
      POINTS = 5

      # `releases` are in the order in which they first ran, and `length` is that of a period.
      attr_reader :releases, :pace, :length

      def initialize(segments)
        ordered = segments.sort_by(&:from)
        @pace = Pace.new(ordered)
        @length = length_for(Presence.new(ordered, pace).stretches.sum(0.0) { |stretch| stretch.to - stretch.from })
        @releases = ordered.group_by(&:release).map { |name, own| ReleaseHistory.new(name, own, pace, length) }
      end

      # Of those that ran to the end, the one deployed last: the old one may write the last segment of a deploy.
      def latest(among = releases)
        last = among.map(&:to).max.to_f
        among.select { |release| release.to >= last - pace.longest }.max_by(&:deployed)
      end

      # The latest of those that ran before that one was last deployed, or nil.
      def before(release) = latest((releases - [release]).select { |other| other.from <= release.deployed })

      def to_h
        { from: releases.fetch(0).from, to: releases.map(&:to).max, segments: releases.sum { _1.segments.size },
          period: length, trend:, releases: releases.map { |release| describe(release) } }
      end

      private

      def length_for(seconds)
        short = SHORT_LENGTHS.select { |length| seconds / length <= MOST_SHORT }
        long = LONG_LENGTHS.select { |length| seconds / length <= MOST_LONG }
        (short + long).find { |length| length >= FEWEST_SEGMENTS * pace.usual } || LONG_LENGTHS.fetch(-1)
      end

      def trend
        rows = releases.flat_map do |release|
          release.periods.product(release.points.first(POINTS)).filter_map do |period, point|
            { release: release.name, **period.row(point) } if period.segments_at(point).any?
          end
        end
        rows.sort_by.with_index { |row, index| [row[:from], index] }
      end

      # At each point it is compared with the last release before it that had that point.
      def describe(release)
        earlier = releases.take_while { |other| !other.equal?(release) }
        points = release.points.first(POINTS).map do |point|
          release.row(point, earlier.reverse_each.find { |other| other.points.include?(point) })
        end
        { release: release.name, from: release.from, to: release.to, segments: release.segments.size, points: }
      end
    end
  end
end
