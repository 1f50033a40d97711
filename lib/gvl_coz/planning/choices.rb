# frozen_string_literal: true

require_relative "set_up"
require_relative "../replay/engine"

module GvlCoz
  module Planning
    # The thread counts and process counts that are worth trying on one host, from what a process can do flat out.
    class Choices
      THREAD_COUNTS = (Replay::Engine::THREAD_COUNTS + Replay::Engine::MORE_THREADS).freeze

      # A count that does no more than this multiple of the one before adds nothing. Two in a row end the list.
      GAIN = 1.02

      # Of its GVL. A process that threads can bring to this keeps a core busy.
      FULL = 0.7
      MOST_FOR_A_CORE = 4

      # A lock or pool is a cap if a process does so many times as much without it. The most waited for are tried.
      CAPPING = 1.15
      SUSPECTS = 3

      def initialize(sample, replays, threaded:)
        @sample = sample
        @replays = replays
        @threaded = threaded
      end

      def threads
        @threads ||= (@threaded ? THREAD_COUNTS : [@sample.first[:workers]]).each_with_object([]) do |count, counts|
          break counts if counts.size > 2 && rate(counts.fetch(-1)) <= rate(counts.fetch(-3)) * GAIN

          counts << count
        end
      end

      # Units a second, of one process.
      def rate(count, **changed) = @replays.capacity(SetUp.new(1, 1, count), **changed)
      def most = threads.map { |count| rate(count) }.max.to_f

      # One for each core, unless threads cannot keep a core busy.
      def processes(cores)
        return cores if @threaded && !cap

        cores * (FULL / [gvl_use, 0.01].max).ceil.clamp(1, MOST_FOR_A_CORE)
      end

      # The lock or pool that keeps a process from filling its GVL, or nil.
      def cap
        return @cap if defined?(@cap)

        suspects = gvl_use < FULL ? @sample.first.resources.to_a.max_by(SUSPECTS, &:queued) : []
        @cap = suspects.find { |resource| rate(threads.fetch(-1), **without(resource)) > most * CAPPING }
      end

      private

      def gvl_use = most * @sample.ratio(:held, :visits)

      def without(resource)
        name = resource.name
        resource.kind == :pool ? { pool: { name => Replay::Change::POOL_SIZES.end } } : { unlock: name }
      end
    end
  end
end
