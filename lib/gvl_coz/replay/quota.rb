# frozen_string_literal: true

module GvlCoz
  module Replay
    # The limit on CPU time that the recorded processes of one host shared, as a container's.
    class Quota
      # Of the time. Stopped for more, a process has its stalls taken out of the model, for the replay to put back.
      THROTTLED = 0.01

      # Nanoseconds. A flight recorder's figures for CPU time go back further than its events.
      LATE_START = 1_000_000_000

      # About what the recorder's own threads use, however little the program does. Most of it is the sampler's timer.
      RECORDER_CORES = 0.02

      # Of the quota: what the processes get however much others use.
      LEAST_LEFT = 0.01

      # In cores.
      attr_reader :cores

      # Nil if they had none. So many of them ran `at_once`.
      def self.of(models, at_once)
        cores = models.filter_map { |model| model.track.fact("quota") }.max
        new(models, cores, at_once) if cores
      end

      # The part of the time in which the quota stopped it. The kernel counts that for each core, so it may be less.
      def self.throttled(track) = track.ending&.dig("cores", "throttled").to_f.clamp(0.0, 0.99)

      def initialize(models, cores, at_once)
        @models = models
        @at_once = at_once
        @cores = cores
        @tracks = models.map(&:track)
      end

      def throttled = @tracks.map { |track| Quota.throttled(track) }.max.to_f

      # What other processes under the same quota leave of it, or of a multiple, in the time that a replay charges for.
      def left(multiple, recorded:) = [(cores * multiple) - others, LEAST_LEFT * cores].max * charged(recorded)

      private

      def uses = @tracks.filter_map { |track| track.ending&.fetch("cores", nil) }

      def others
        return 0.0 if uses.size < @tracks.size

        excess = uses.sum(0.0) { |use| use["group"].to_f - (use["own"] * @at_once) }
        [excess / uses.size, 0.0].max
      end

      # For each second of CPU time that is really used. The kernel's work for a thread is in no step, and a holder
      # that lacks a core is in one.
      def charged(recorded)
        @cpu_times ||= @models.map { |model| cpu_times(model) }.transpose.map { |times| times.sum(1e-9) }
        @cpu_times.fetch(0) / @cpu_times.fetch(recorded ? 1 : 2)
      end

      # Over the whole recording, of which the model may cover a part: that of the steps, that which was really used,
      # and the same without the recorder's.
      def cpu_times(model)
        track = model.track
        ran = running_time(track)
        scale = ran / [model[:held] - model[:asleep] - model[:coreless], 1e-9].max
        least = ran + (scale * model[:native])
        used = used_by(track) || least
        recorders = [(scale * model[:recording]) + (RECORDER_CORES * track.seconds), used - least].min
        [least + (scale * model[:coreless]), used, used - [recorders, 0.0].max]
      end

      def running_time(track)
        _handovers, asleep, coreless = track.timeline.losses
        track.all_threads.sum(0.0) { |thread| thread.times.held } - asleep - coreless
      end

      def used_by(track)
        track.ending&.dig("cores", "own")&.*(track.seconds) if track.start - track.fact("monotonic_ns") < LATE_START
      end
    end
  end
end
