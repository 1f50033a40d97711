# frozen_string_literal: true

require_relative "choice"
require_relative "windows"

module GvlCoz
  module Integrations
    module Tuning
      # Says where a Policy would end up, for a pool that does not move. It cannot try a step to make sure.
      class Adviser
        WINDOW = 5..30

        # The utilisation under which the load is light again.
        LIGHT = 0.5

        # Both are nil until there has been enough work to judge by.
        attr_reader :threads, :latest

        # `configured` is nil where the server does not say.
        def initialize(configured, range)
          @least = configured&.clamp(range) || range.begin
          @range = range
          @windows = Windows.new(WINDOW, 3)
          @loaded = false
        end

        # Takes one tick's Sample. Returns a Choice if the advice has changed.
        def call(sample)
          return unless @windows.add(sample) && @windows.complete?

          seen = @windows.sum
          return if seen.units < Windows::UNITS

          @latest = seen
          advise(seen) if load_changed? || outgrown?
        end

        private

        def load_changed?
          changed = @windows.all? { |window| @loaded ? window.utilisation < LIGHT : window.gvl_full? }
          @loaded = !@loaded if changed
          changed
        end

        def outgrown?
          count = threads or return true
          @windows.all? { |window| window.too_few?(count) } || @windows.all? { |window| window.too_many?(count) }
        end

        def advise(seen)
          count = [seen.needed, @loaded && !rivalled?(seen) ? 1 : @least].max.clamp(@range)
          return if count == threads

          @threads = count
          Choice.new(count, reason(count, seen), seen)
        end

        # Beside a thread that computes outside the pool, each of the pool's threads is a share of the GVL.
        def rivalled?(seen) = seen.gvl_full? && seen.worked < seen.held / 2

        def reason(count, seen)
          return :most if count < seen.needed
          return :fits if count == seen.needed
          return :rivalled if rivalled?(seen)

          @loaded ? :gvl_full : :light
        end
      end
    end
  end
end
