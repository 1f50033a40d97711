# frozen_string_literal: true

require_relative "callbacks"
require_relative "unit_timing"

module GvlCoz
  module Integrations
    # One request or job in progress: its unit, and its own thread's times since it began.
    class ServedUnit
      UNKNOWN = [].freeze #: Array[Integer]
      DOUBT_ALLOWED = 0.1

      # `timing` is nil while the mode is off, and only a profile, a recording or blame follows it.
      attr_reader :point, :label, :action, :queued, :timing, :config

      def initialize(point, config, queued)
        @point = point
        @config = config
        @queued = queued
        @unit = GvlCoz.begin_unit(point)
        @unit.arrived_at = Clock.now - queued if queued
        @db = @db_waited = @db_doubtful = @query_depth = 0
        begin_timing if ModeState.on?
      end

      def label=(label)
        return if label.nil? || label == @label

        text = label.to_s
        @unit.label = @label = -(text.ascii_only? ? text : Text.valid(text))
      end

      # The first one stands: an error page is a part of the request that failed.
      def action=(action)
        self.label = @action = action unless @action
      end

      def begin_query
        return unless (@query_depth += 1) == 1

        @query_began = Clock.nanoseconds
        Native.begin_query
      end

      def end_query
        return unless @query_depth.positive? && (@query_depth -= 1).zero?

        waited = Native.query_waited
        add_query(Clock.nanoseconds - @query_began, waited, Native.query_doubtful)
      end

      # In nanoseconds: its length, its waits for the GVL alone, and those that may have hidden its reply.
      def add_query(length, waited, doubtful)
        @db += length
        @db_waited += waited
        @db_doubtful += doubtful
      end

      def db = @db / 1e9

      # Nil if too much of it passed while the thread waited for the GVL, and perhaps for a reply as well.
      def db_net
        least = (@db - @db_waited - @db_doubtful).clamp(0, @db)
        least / 1e9 if @db_doubtful <= least * DOUBT_ALLOWED
      end

      # Its counts, whether it was delayed, and for how long: so far, or in all once it has finished.
      def reading = @reading || read

      # Only the first call does anything.
      def finish
        return if @finished

        @finished = true
        whole = timing
        @reading = read if whole
        @unit.finish
        Callbacks.publish(whole, config) if whole
      end

      private

      # Under a fiber scheduler, one thread's times are those of many units.
      def begin_timing
        @thread = Thread.current
        @before, @epoch, @phase = Native.read_for_unit(@thread)
        @before = nil if Fiber.scheduler
        @timing = UnitTiming.new(self)
      end

      def read
        after, epoch, phase, delay = Native.read_for_unit(@thread)
        counts = since_beginning(after) if epoch == @epoch
        delayed = @phase.odd? || phase != @phase
        [counts || UNKNOWN, delayed, delayed ? delay / 1e9 : 0.0]
      end

      def since_beginning(counts)
        before = @before
        counts.each_index { |at| counts[at] -= before[at] } if counts && before
      end
    end
  end
end
