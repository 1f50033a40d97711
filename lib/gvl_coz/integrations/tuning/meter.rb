# frozen_string_literal: true

require_relative "sample"
require_relative "../process_reader"
require_relative "../served_unit"

module GvlCoz
  module Integrations
    module Tuning
      # Reads each tick's Sample from sums that the timers keep anyway.
      class Meter
        def initialize
          @reader = ProcessReader.new(blame: false)
          @reader.read
          @sums = sums
        end

        # Nil if the timers are off, or if an experiment's delays were in it.
        def read
          interval = @reader.read or return
          before = @sums
          # A unit is out of sight for a moment while its body changes hands.
          @sums = sums.zip(before).map(&:max)
          units, worked, blocked = @sums.zip(before).map { |now, earlier| now - earlier }
          Sample.new(1, interval.measured, units, interval.held, interval.waited, worked / 1e9, blocked / 1e9)
        end

        private

        # With the units in hand, or a long one would count for nothing until it ends.
        def sums
          in_hand = Thread.list.filter_map { |thread| thread[:gvl_coz_unit] }.uniq
          units, worked, blocked = ServedUnit.totals
          in_hand.map(&:counts).reject(&:empty?).each do |counts|
            worked += counts[0]
            blocked += counts[2]
          end
          [units, worked, blocked]
        end
      end
    end
  end
end
