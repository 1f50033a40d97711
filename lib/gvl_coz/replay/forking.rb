# frozen_string_literal: true

require_relative "fork_loop"
require_relative "../formats/recording/succession"

module GvlCoz
  module Replay
    # The tracks to replay at one point, with short-lived children joined to their parents, and what that rules out.
    class Forking
      # Of the point's units. Children with fewer are left out, as any process with too few is.
      SLIGHT = 0.05

      NO_THREADS = "Each piece of work has a forked process to itself, so there is no thread count to change. " \
                   "Ask about more workers with --processes."
      BUSY_PARENT = "The parent's own work would then hold its children back, and replay does not model that."

      def initialize(tracks, point)
        @point = point
        @lasting = tracks.grep_v(RecordingFile::Succession).select { |track| track.visits.key?(point) }
        loops = ForkLoop.at(tracks, point)
        in_children = loops.sum(&:visits)
        slight = in_children < SLIGHT * @lasting.sum { |track| track.visits.fetch(point) }
        @loops = slight ? loops.select { |own| own.visits.zero? } : loops
      end

      def any? = @loops.any?

      # Why nothing can be replayed, or nil. A parent that had only a few of the children does not spoil the rest.
      def refusal
        refused = @loops.select(&:refusal)
        refused.max_by(&:visits)&.refusal if refused.sum(&:visits) >= SLIGHT * @loops.sum(&:visits)
      end

      def tracks
        return [] if refusal

        joined = sound.flat_map(&:tracks).select { |track| track.visits.key?(@point) }
        @lasting - sound.select(&:parents_units?).map(&:parent) + joined
      end

      def no_threads(change) = (NO_THREADS if any? && change.threads)

      # Why that gain in throughput cannot be trusted, or nil. More workers bring more parents, unless they are a pool.
      def held_back(change, gain, processes)
        return unless gain

        each = (1 + gain.change) * processes / (change.processes || processes)
        BUSY_PARENT if sound.any? { |own| (own.pool? ? gain.change : each - 1) > own.room(change) }
      end

      private

      def sound = @loops.reject(&:refusal)
    end
  end
end
