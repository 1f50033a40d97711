# frozen_string_literal: true

require_relative "ratio"
require_relative "segment_totals"

module GvlCoz
  module Analysis
    # What the processes of one release did in one period, going by the segments that fell in it.
    class FleetPeriod
      # At one point: how many processes and hosts there were on average, their units a second, and a Period's batches.
      Census = Struct.new(:processes, :hosts, :rate, :batches)

      # As a replay needs them.
      class Census
        def whole_processes = [processes.round, 1].max
        def whole_hosts = [hosts.round, 1].max
        def on_each_host = processes / hosts
      end

      # A process or a host: its seconds in the period, the points that it serves, and its segments from the period.
      Member = Struct.new(:seconds, :points, :segments)

      # `seconds` leaves out any time between `from` and `to` in which the release was not running.
      attr_reader :from, :to, :seconds

      # `extents` are the ranges of time in which it was.
      def initialize(extents, processes, hosts)
        @from = extents.fetch(0).begin
        @to = extents.fetch(-1).end
        @seconds = extents.sum(0.0) { |range| range.end - range.begin }
        @processes = processes
        @hosts = hosts
        @rates = {}
      end

      def segments = @segments ||= @processes.flat_map(&:segments)

      # Busiest first.
      def points = @points ||= segments.flat_map { _1.sums.points.keys }.uniq.sort_by { [-rate(_1), _1] }
      def all_rates = points.sum(0.0) { |point| rate(point) }

      def processes(point) = at(point, @processes).sum(0.0, &:seconds) / seconds
      def hosts(point) = at(point, @hosts).sum(0.0, &:seconds) / seconds

      # The number of processes, times the mean of their own rates. One that wrote more segments counts for no more.
      def rate(point)
        @rates[point] ||= begin
          seen = at(point, @processes).select { |process| process.segments.any? }
          mean = Ratio.new(seen.map { |one| [one.seconds * own_rate(one.segments, point), one.seconds] })
          processes(point) * mean.value
        end
      end

      # A quiet segment counts too, if its process ever has units there.
      def segments_at(point) = at(point, @processes).flat_map(&:segments)

      def census(point)
        Census.new(processes(point), hosts(point), rate(point), SegmentTotals.new(segments_at(point), point).batches)
      end

      def row(point)
        { point:, from:, to:, processes: processes(point), hosts: hosts(point), rate: rate(point),
          **SegmentTotals.new(segments_at(point), point).to_h }
      end

      private

      def at(point, members) = members.select { |member| member.points.include?(point) }
      def own_rate(cards, point) = cards.sum { _1.sums.visits(point) } / cards.sum(0.0) { _1.sums.seconds }
    end
  end
end
