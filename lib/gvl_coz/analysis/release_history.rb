# frozen_string_literal: true

require_relative "fleet_period"
require_relative "presence"
require_relative "segment_totals"

module GvlCoz
  module Analysis
    # One release's segments, in periods of one length that begin on the clock's own marks.
    class ReleaseHistory
      # `name` is nil for segments that name no release.
      attr_reader :name, :segments

      # `segments` are in order of time.
      def initialize(name, segments, pace, length)
        @name = name
        @segments = segments
        @presence = Presence.new(segments, pace)
        @length = length
        @totals = {}
      end

      def from = @presence.stretches.fetch(0).from
      def to = @presence.stretches.map(&:to).max

      # When it last started, which differs from `from` after a rollback.
      def deployed = @presence.stretches.fetch(-1).from

      # Those that have a segment, in order.
      def periods
        @periods ||= begin
          processes, hosts = [@presence.processes, @presence.hosts].map { |lives| members(lives) } #: untyped
          all = extents.map { |number, ranges| FleetPeriod.new(ranges, processes[number], hosts[number]) }
          all.select { |period| period.segments.any? }
        end
      end

      # A sliver at either end has too few segments to go by.
      def busiest
        @busiest ||= begin
          enough = periods.map(&:seconds).max.to_f / 2
          whole = periods.select { |period| period.seconds >= enough }
          whole.max_by(1) { |period| [period.all_rates, period.from] }.fetch(0)
        end
      end

      # Busiest first.
      def points = @points ||= periods.flat_map(&:points).uniq.sort_by { |point| [-mean { _1.rate(point) }, point] }

      # Over all of its time. `before` is the release to compare it with, or nil.
      def row(point, before)
        change = totals(point).since(before.totals(point)) if before
        { point:, processes: mean { _1.processes(point) }, hosts: mean { _1.hosts(point) },
          rate: mean { _1.rate(point) }, **totals(point).to_h, before: before&.name,
          change: change&.transform_values { |estimate| estimate.to_h.except(:baseline) } }
      end

      protected

      def totals(point) = @totals[point] ||= SegmentTotals.new(periods.flat_map { _1.segments_at(point) }, point)

      private

      def mean = periods.sum(0.0) { |period| yield(period) * period.seconds } / periods.sum(0.0, &:seconds)
      def number_at(time) = (time / @length).floor
      def range(number) = (number * @length).to_f..((number + 1) * @length).to_f
      def numbers(life) = (number_at(life.from)..number_at(life.to)).select { life.within(range(_1)).positive? }
      def by_number = Hash.new { |all, number| all[number] = [] }

      def extents
        @presence.stretches.each_with_object(by_number) do |stretch, all|
          numbers(stretch).each { all[_1] << (stretch.from.clamp(range(_1))..stretch.to.clamp(range(_1))) }
        end
      end

      def members(lives)
        lives.each_with_object(by_number) do |life, all|
          cards = life.segments.group_by { |card| number_at(card.middle) }
          numbers(life).each do |number|
            all[number] << FleetPeriod::Member.new(life.within(range(number)), life.points, cards.fetch(number, []))
          end
        end
      end
    end
  end
end
