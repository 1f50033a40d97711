# frozen_string_literal: true

require_relative "fleet"
require_relative "../support/figures"

module GvlCoz
  module Replay
    # Whether the model can be trusted: there is enough of it, and it predicts what really happened.
    class Verification
      # How far a replay with nothing changed may be from the recording. Tails rest on fewer units, so get more room.
      TOLERANCES = { throughput: 0.05, mean: 0.1, p50: 0.2, p95: 0.2, p99: 0.3 }.freeze

      # Of the working threads' time. With more in waits that the model cannot explain, it is not trusted.
      UNEXPLAINED = 0.05

      # Of the units' own time: how much the model may miss, beyond so many standard deviations of chance.
      MISSING = 0.1
      CHANCE = 3

      # In a recording shorter than this, the mean cost of a unit has to be known so closely, 19 times in 20.
      SHORT = 10.0
      PRECISION = 0.07

      # The most seconds that the advice asks for, however much the units differ.
      AMPLE = 30.0

      PLAIN_THREADS = "Live experiments need plain threads too, so run the work on those, or make the change and " \
                      "measure it."

      # The advice is for this many times the fewest units, since the rate that it goes by is rough.
      SPARE_JOBS = 3

      # Standard errors on each side of a 95% interval.
      DEVIATIONS = 2.0

      def initialize(fleet, label)
        @fleet = fleet
        @label = label
      end

      # Why nothing can be predicted, or nil.
      def problem = forked || unsuitable || too_few || too_short || fault

      # Whether the problem says what to do about it.
      def advises? = !(forked || unsuitable || too_few || too_short).nil?

      # The same, whatever the recording's length.
      def fault = forked || unsuitable || too_few || unexplained || missed || mispredicted

      # As the size of a logarithm.
      def error(metric)
        recorded, replayed = [real, simulated].map { |values| values[metric] }
        recorded && replayed ? Math.log(replayed / recorded).abs : 0.0
      end

      # The part of the units' own time that calls made beside other threads surely lack in the model.
      def missing
        chance = Math.sqrt(@fleet.models.map { |model| model[:missing_deviation]**2 }.sum(0.0))
        [@fleet.total(:missing) - (CHANCE * chance), 0.0].max / @fleet.own_time
      end

      def holds_for?(metric) = error(metric) <= Math.log(1 + TOLERANCES.fetch(metric))
      def real = @real ||= @fleet.recorded(@label)

      private

      def simulated = @simulated ||= @fleet.replayed(@label)

      def forked = @fleet.forking.refusal&.then { |reason| "#{reason} Make the change for real, and record that." }

      def too_few
        return unless @fleet.models.empty?

        rate = @fleet.tracks.map { |track| track.visits.fetch(@fleet.point) / [track.seconds, 1e-3].max }.max
        needed = rate ? SPARE_JOBS * Native::Model::FEWEST_JOBS / rate : SHORT
        "Too few units finished to replay: it takes #{Native::Model::FEWEST_JOBS} in one process. " \
          "#{record_for(needed)}"
      end

      def too_short
        seconds = @fleet.total(:duration) / (@fleet.census ? 1 : @fleet.processes)
        mean, deviation = @fleet.busiest[:job_lengths]
        with_locks = (@fleet.total(:work) - @fleet.total(:waited)) / @fleet.total(:jobs)
        cost = Float([mean, with_locks, 1e-9].max)
        error = DEVIATIONS * Float(deviation) / cost / Math.sqrt(@fleet.total(:jobs))
        return if seconds >= SHORT || error <= PRECISION

        needed = [seconds * ((error / PRECISION)**2), AMPLE].min
        "The recording is too short: its #{@fleet.total(:jobs)} units differ so much that their mean cost is known " \
          "only to within #{Figures.percent(error)}. #{record_for(needed)}"
      end

      def record_for(seconds) = "Record for longer: at least #{[seconds, SHORT].max.ceil} s."

      def unsuitable
        tracks = @fleet.models.map(&:track)
        mode = @fleet.measured.filter_map(&:thread_mode).first
        return "Replay models plain threads on one GVL, and this process had #{mode}. #{PLAIN_THREADS}" if mode
        return if tracks.none? { |track| track.warnings.assoc("delays_recorded") }

        "The recording includes a profile's delays. Record again while no experiments run."
      end

      def unexplained
        share = @fleet.total(:unexplained) / [@fleet.total(:work), 1e-9].max
        return if share <= UNEXPLAINED

        worst = @fleet.most(:unexplained)
        "Workers spent #{Figures.percent(share)} of their time waiting for other threads in a way that " \
          "the recording does not explain: #{worst.place(worst[:unexplained_stack])}."
      end

      def missed
        # The latency of a starved worker's unit is not in the recording.
        decisive = @fleet.total(:starved_workers).positive? ? [:throughput] : %i[throughput mean] #: Array[metric]
        metric = decisive.find { |candidate| !holds_for?(candidate) } or return
        "Replayed with nothing changed, #{Figures::METRICS.fetch(metric)} misses the recorded by " \
          "#{Figures.signed((simulated.fetch(metric) / real.fetch(metric)) - 1)}%, and " \
          "#{Figures.percent(TOLERANCES.fetch(metric))} is allowed."
      rescue Fleet::Unanswerable => e
        e.message
      end

      def mispredicted
        return if missing <= MISSING

        worst = @fleet.most(:missing)
        "The model failed its self-check: calls that began while other threads wanted the GVL seem far quicker than " \
          "the same calls made in quiet moments, so some of their time is hidden: " \
          "#{worst.place(worst[:missing_stack])}."
      end
    end
  end
end
