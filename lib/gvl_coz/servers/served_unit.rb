# frozen_string_literal: true

require_relative "../unit_timing"

module GvlCoz
  module Servers
    # One request or job in progress: its unit, and its own thread's times since it began.
    class ServedUnit
      UNKNOWN = [].freeze #: Array[Integer]

      # `timing` is nil while the mode is off, and only a profile, a recording or blame follows it.
      attr_reader :point, :label, :action, :queued, :timing, :config

      def initialize(point, config, queued)
        @point = point
        @config = config
        @queued = queued
        @unit = GvlCoz.begin_unit(point)
        @unit.arrived_at = Clock.now - queued if queued
        @db = @db_waited = @query_depth = 0
        begin_timing if Modes.on?
      end

      def label=(label)
        @unit.label = @label = -Text.valid(label.to_s) if label && label != @label
      end

      # The first one stands: an error page is a part of the request that failed.
      def action=(action)
        self.label = @action = action unless @action
      end

      def begin_query
        return unless (@query_depth += 1) == 1

        @query_began = Clock.nanoseconds
        @query_waited = Native.waited
      end

      def end_query
        return unless @query_depth.positive? && (@query_depth -= 1).zero?

        @db_waited += Native.waited - @query_waited
        @db += Clock.nanoseconds - @query_began
      end

      def db = @db / 1e9
      def db_net = (@db - @db_waited).clamp(0, @db) / 1e9

      def counts
        return @counts if @counts

        after, epoch = reading
        before = @before
        before && after && epoch == @epoch ? after.each_with_index { |count, at| after[at] = count - before[at] } : UNKNOWN
      end

      def delayed? = @phase.odd? || reading[2] != @phase
      def delay = delayed? ? reading[3] / 1e9 : 0.0

      # Only the first call does anything.
      def finish
        return if @finished

        @finished = true
        @counts = counts.freeze if timing
        @last_reading = reading if timing
        @unit.finish
        timing&.then { |whole| Outlets.publish(whole, config) }
      end

      private

      # Under a fiber scheduler, one thread's times are those of many units.
      def begin_timing
        @thread = Thread.current
        @before, @epoch, @phase = reading
        @before = nil if Fiber.scheduler
        @timing = UnitTiming.new(self)
      end

      def reading = @last_reading || Native.read_for_unit(@thread)
    end
  end
end
