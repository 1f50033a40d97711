# frozen_string_literal: true

module GvlCoz
  # The process's mode. It rests in :off, :measure or :continuous; :record and :experiment lie on top for a while.
  # They end by themselves, in their own threads, so nothing has to be awake for an expiry. Only Modes writes here.
  module ModeState
    @resting = :off

    class << self
      # `origin` is what GvlCoz.snapshot counts from in :measure. `running` is the last timed order's Lifecycle.
      attr_accessor :resting, :origin, :last_order, :running

      def current
        order&.mode || resting
      end

      def on?
        resting != :off || !order.nil?
      end

      def path
        last_order&.path
      end

      # The recording's or experiment's, until that is over.
      def order
        last_order if running&.running?
      end
    end
  end
  private_constant :ModeState
end
