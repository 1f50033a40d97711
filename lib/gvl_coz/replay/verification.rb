# frozen_string_literal: true

require_relative "../reports/figures"

module GvlCoz
  module Replay
    # Whether a replay with nothing changed gives back what was recorded.
    class Verification
      TOLERANCES = { throughput: 0.05, mean: 0.1, p50: 0.2, p95: 0.2, p99: 0.3 }.freeze
      DECISIVE = %i[throughput mean].freeze

      # Of the working threads' time.
      UNEXPLAINED = 0.05

      def initialize(fleet, label)
        @fleet = fleet
        @label = label
      end

      # Why nothing can be predicted, or nil.
      def problem = too_short || unsuitable || unexplained || missed

      # As the size of a logarithm.
      def error(metric)
        recorded, replayed = [real, simulated].map { |values| values[metric] }
        recorded && replayed ? Math.log(replayed / recorded).abs : 0.0
      end

      def holds_for?(metric) = error(metric) <= Math.log(1 + TOLERANCES.fetch(metric))
      def real = @real ||= @fleet.recorded(@label)

      private

      def simulated = @simulated ||= @fleet.replayed(@label)

      def too_short
        return unless @fleet.subjects.empty?

        "Too few units finished to replay: it takes #{Native::Model::FEWEST_JOBS}. Record for longer."
      end

      def unsuitable
        tracks = @fleet.subjects.map(&:track)
        mode = tracks.filter_map { |track| track.fact("thread_mode") }.first
        return "Replay models plain threads on one GVL, and this process had #{mode}." if mode

        "The recording includes a profile's delays." if tracks.any? { |track| track.warnings.assoc("delays_recorded") }
      end

      def unexplained
        share = @fleet.total(:unexplained) / [@fleet.total(:work), 1e-9].max
        return if share <= UNEXPLAINED

        worst = @fleet.subjects.max_by(1) { |subject| subject[:unexplained] }.fetch(0)
        "Workers spent #{Reports::Figures.percent(share)} of their time waiting for other threads in a way that " \
          "the recording does not explain: #{worst.place(worst[:unexplained_stack])}."
      end

      def missed
        metric = DECISIVE.find { |each| !holds_for?(each) } or return
        "Replayed with nothing changed, #{Reports::Figures::METRICS.fetch(metric)} misses the recorded by " \
          "#{Reports::Figures.signed((simulated.fetch(metric) / real.fetch(metric)) - 1)}%, and " \
          "#{Reports::Figures.percent(TOLERANCES.fetch(metric))} is allowed."
      rescue Fleet::Unanswerable => e
        e.message
      end
    end
  end
end
