# frozen_string_literal: true

require_relative "../values/estimate"

module GvlCoz
  module Analysis
    # Whether more experiments could still change which target is best.
    class Standing
      # Takes each ranked target's Estimate.
      def initialize(estimates)
        @limited = estimates.any? { |estimate| estimate.verdict == :arrival_limited }
        @unmeasured = estimates.empty? || estimates.any? { |estimate| estimate.change.nil? }
        @leader, *@rest = estimates.select(&:change).sort_by { |estimate| -estimate.gain.to_f }
      end

      def settled? = @limited || (!@unmeasured && shortfall <= 1)

      # How many times as long the run would have to be, or nil if there is no telling yet.
      def shortfall_factor = (shortfall unless @limited || @unmeasured)

      private

      def reach(estimate) = (estimate.high.to_f - estimate.low.to_f) / 2

      # The leader must stand clear of each rival, and of no gain at all, or else be as good as tied.
      def shortfall
        leader = @leader or return Float::INFINITY
        rivals = @rest.map { |rival| [rival.gain.to_f, reach(rival)] } << [0.0, 0.0]
        rivals.map do |gain, rival_reach|
          lead = [(leader.gain.to_f - gain.to_f).abs, 1e-9].max
          apart = (reach(leader) + rival_reach.to_f) / lead
          tied = [reach(leader), rival_reach.to_f].max.to_f / Estimate::NEGLIGIBLE
          [apart, tied].min.to_f**2
        end.max.to_f
      end
    end
  end
end
