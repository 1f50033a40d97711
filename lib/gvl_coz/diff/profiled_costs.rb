# frozen_string_literal: true

require_relative "costs"

module GvlCoz
  module Diff
    # Reads the Costs of each label at one point from a profile's periods without delays. Those have only times.
    module ProfiledCosts
      def self.by_label(windows, point)
        labels = windows.flat_map { |window| window.labels(point) }.uniq
        (labels.empty? ? [nil] : labels).to_h do |label|
          costs = Costs.new
          windows.each do |window|
            count, times = window.latencies(point, label)&.values_at("count", "times")
            costs.rows << row(count, times) if times && count.positive?
          end
          [label, costs]
        end
      end

      def self.row(count, times)
        held, _waited, _blocked, gc = times
        Costs::Row.new(count, [held - gc, 0.0].max).tap { |row| row.samples = [] }
      end
      private_class_method :row
    end
  end
end
