# frozen_string_literal: true

require_relative "../support/forks"

module GvlCoz
  module Recorder
    # The sums in a recording's last note, from which a day's trend is drawn without reading its events.
    class RunningSums
      def initialize
        Native.take_unit_sums
        @forks = Forks.count
        @first = Native.gvl_totals
      end

      def stop = @last ||= Native.gvl_totals

      # Nil if they are not known. A reader then works them out from the events.
      def to_h
        first = @first
        last = @last
        rows = Native.take_unit_sums
        return unless first && last && rows

        seconds, held, waited = last.zip(first).map { |after, before| [after - before.to_f, 0.0].max.round(6) }
        points = rows.map { |point, visits, sum, buckets| { point:, visits:, latency: sum.round(6), buckets: } }
        { seconds:, held:, waited:, points:, forks: Forks.count - @forks }
      end
    end
  end
end
