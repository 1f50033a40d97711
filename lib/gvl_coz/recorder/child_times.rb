# frozen_string_literal: true

module GvlCoz
  module Recorder
    # What replay needs to join a child to its parent: whose it is, which of its time was the recorder's, and how much
    # CPU time went by before and after its recording.
    class ChildTimes
      # `set_up` is when the recorder began to set itself up.
      def initialize(set_up)
        @set_up = set_up
        @reaped = reaped
      end

      def ready = @ready = Clock.nanoseconds

      # For the header, and for the end note.
      def opening = { parent: Process.ppid, set_up: @set_up, cpu: }
      def closing = { ready: @ready, reaped: (reaped - @reaped).round(6), cpu:, at: Clock.nanoseconds }

      private

      def cpu = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID).round(6).to_f
      def reaped = Process.times.to_h.values_at(:cutime, :cstime).sum(0.0)
    end
  end
end
