# frozen_string_literal: true

module GvlCoz
  module Diff
    # One figure of one label, for each unit. `verdict` is :regressed, :suspect or :passed. `interval` is of its change
    # beyond what the machine explains. `share` is the part of a rise that is at the `site`.
    Check = Struct.new(:point, :label, :metric, :before, :after, :interval, :verdict, :site, :share)

    # As the JSON diff has it.
    class Check
      KINDS = { calls: "calls", releases: "calls", blocked: "wait" }.freeze

      def regressed? = verdict == :regressed

      # A rise from nothing is no fraction of it.
      def change = (interval&.change if before.positive?)
      def low = change && interval&.low
      def high = change && interval&.high

      def target
        found = site or return
        found.where ? "#{KINDS.fetch(metric, "line")}:#{found.where}" : found.name&.then { |name| "method:#{name}" }
      end

      def to_h
        { point:, label:, metric:, before:, after:, change:, low:, high:, verdict:, target:, where: site&.where,
          name: site&.name, share: }
      end
    end
  end
end
