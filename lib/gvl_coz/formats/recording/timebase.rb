# frozen_string_literal: true

module GvlCoz
  module RecordingFile
    # The one time axis of several processes. Times are whole nanoseconds: a Float would lose
    # microseconds on the wall clock, or on a machine that has been up for long.
    #
    # Processes that share a monotonic clock share one pair of readings too, the earliest, so that a
    # wall clock that steps between their starts cannot move them apart.
    class Timebase
      # Each header has "clock" or "host", "monotonic_ns", "wall_ns" and "from".
      def initialize(headers)
        @offsets = headers.group_by { |header| clock_of(header) }.transform_values do |same|
          first = same.min_by(1) { |header| header["monotonic_ns"] }.fetch(0)
          first["wall_ns"] - first["monotonic_ns"]
        end
        @zero = headers.map { |header| header["from"] + @offsets.fetch(clock_of(header)) }.min.to_i
      end

      # Between :monotonic (that process's), :wall (since 1970) and :profile (since the first began recording).
      def convert(time, from:, to:, process:)
        origins = { monotonic: @offsets.fetch(clock_of(process)), wall: 0, profile: @zero }
        time + origins.fetch(from) - origins.fetch(to)
      end

      private

      def clock_of(header) = header["clock"] || header["host"]
    end
  end
end
