# frozen_string_literal: true

require_relative "costs"
require_relative "median"
require_relative "site"
require_relative "../replay/process_model"

module GvlCoz
  module Diff
    # Reads the Costs of each label at one point from a recording's processes.
    class RecordedCosts
      # Of each label's units in each process. The first ones load code and fill caches.
      WARM_UP = 0.1

      # The machine's pace is found anew for each stretch of so many units, if they have so many labels.
      STRETCH = 40
      FEWEST_LABELS = 4

      Unit = Struct.new(:number, :label, :start, :row)

      attr_reader :by_label

      def initialize(tracks, point, scope)
        @by_label = {}
        tracks.select { |track| track.visits.key?(point) }.each do |track|
          units = warm(units_in(track, point))
          steady(units)
          units.each { |unit| (@by_label[unit.label] ||= Costs.new).rows << unit.row }
          paths = Replay::ProcessModel.new(track, point, nil, scope).paths
          by_number = units.to_h { |unit| [unit.number, unit] }
          add_samples(track, paths, by_number)
          add_blocks(track, paths, by_number)
        end
      end

      private

      def units_in(track, point)
        wanted = track.number_of("points", point)
        counted = counts_queries?(track)
        track.timeline.unit_costs.each_with_index.filter_map do |costs, number|
          at, label, start, *figures = costs
          next unless at == wanted

          row = Costs::Row.new(1, *figures, [])
          row.calls = row.releases = nil unless counted
          Unit.new(number, track.name("labels", label), start, row)
        end
      end

      # Version 0.1.0 could not tell one query's releases from the next one's, nor time held from time without a core.
      def counts_queries?(track) = track.fact("version").to_i > 1 && !track.thread_mode.to_s.include?("fiber")

      def warm(units) = units.group_by(&:label).values.flat_map { _1.drop((_1.size * WARM_UP).floor) }.sort_by(&:start)

      # Takes out of each unit's time how much slower than usual all labels ran just then.
      def steady(units)
        usual = typical(units.group_by(&:label).select { |_label, own| own.size >= Costs::FEWEST_ROWS })
        units.each_slice(STRETCH) do |stretch|
          paces = typical(stretch.group_by(&:label).slice(*usual.keys)).map { |label, held| held / usual.fetch(label) }
          next if paces.size < FEWEST_LABELS

          pace = Median.of(paces)
          stretch.each { |unit| unit.row.held /= pace }
        end
      end

      def typical(groups)
        groups.transform_values { |own| Median.of(own.map { _1.row.held }) }.select { |_label, held| held.positive? }
      end

      def add_samples(track, paths, units)
        sites = {}
        track.timeline.each_unit_sample do |number, stack|
          unit = units[number] or next
          site = sites.fetch(stack) { sites[stack] = Site.at(paths, stack) } or next
          unit.row.samples << site.place
          by_label.fetch(unit.label).add_at(:held, site, 1)
        end
      end

      def add_blocks(track, paths, units)
        blocks(track, units).each do |label, by_stack|
          by_stack.each do |stack, amounts|
            site = Site.at(paths, stack, track.query_names[stack])
            amounts.each { |metric, amount| by_label.fetch(label).add_at(metric, site, amount) }
          end
        end
      end

      def blocks(track, units)
        all = {} #: Hash[String?, Hash[Integer, Hash[Symbol, untyped]]]
        track.timeline.each_unit_block do |number, stack, calls, releases, blocked|
          unit = units[number] or next
          sums = (all[unit.label] ||= {})[stack] ||= Hash.new(0)
          sums[:calls] += calls
          sums[:releases] += releases
          sums[:blocked] += blocked
        end
        all
      end
    end
  end
end
