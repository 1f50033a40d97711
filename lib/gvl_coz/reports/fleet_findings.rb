# frozen_string_literal: true

require_relative "../analysis/fleet_history"
require_relative "../formats/releases"
require_relative "../support/figures"

module GvlCoz
  module Reports
    # What a report says of a fleet: its trend and its releases, and which segments the rest of the report is from.
    class FleetFindings
      # The latest. Each is a file to look into by itself.
      LONG_WAITS_LISTED = 20

      # `release` is the ReleaseHistory that is replayed, and `sample` the cards of the segments that stand for it.
      def initialize(history, release, sample, long_waits)
        @history = history
        @release = release
        @period = release.busiest
        @sample = sample
        @long_waits = long_waits
      end

      def census = @census ||= @period.points.to_h { |point| [point, @period.census(point)] }

      def to_h
        @to_h ||= { **used, **@history.to_h, long_waits: { count: @long_waits.size, latest: latest_long_waits } }
      end

      def used
        points = @period.points.first(Analysis::FleetHistory::POINTS).map { |point| @period.row(point) }
        { release: @release.name, replayed: @sample.map { |card| Text.valid(card.path) },
          busiest: { from: @period.from, to: @period.to, segments: @period.segments.size, points: } }
      end

      def sentence(opening = "This is from ")
        release = " of release #{Releases.short(@release.name)}" if @release.name || @history.releases.size > 1
        "#{opening}#{@sample.size} of the #{Text.count(@period.segments.size, "segment")} in the busiest period" \
          "#{release}, #{Figures.period(@period.from, @period.to)}."
      end

      # Pairs of a code and a message.
      def notes
        seconds = @release.to - @release.from
        return [] if seconds >= @history.pace.longest

        [["fleet_too_brief", "These segments cover only #{Figures.time(seconds)}, so some processes may not have " \
                             "written one yet, and the fleet's size and rate may be too low."]]
      end

      private

      def latest_long_waits
        @long_waits.max_by(LONG_WAITS_LISTED, &:from).map do |card|
          { path: Text.valid(card.path), release: card.release, host: card.host, pid: card.pid, from: card.from }
        end
      end
    end
  end
end
