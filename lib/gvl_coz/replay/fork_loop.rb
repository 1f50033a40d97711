# frozen_string_literal: true

require_relative "forking_thread"
require_relative "../formats/recording/joined_succession"

module GvlCoz
  module Replay
    # A parent that forks a child for each piece of work and waits for it, or keeps a few going at once.
    class ForkLoop
      NOT_RECORDED = "The work ran in short-lived processes, and the one that started them is not in the recording, " \
                     "so nothing shows what set their pace."
      NOT_AWAITED = "The work ran in short-lived children, and no one thread of their parent was waiting as each " \
                    "ended, so a child that ends sooner may not start the next any sooner."
      IN_BATCHES = "The work ran in short-lived children that their parent started in batches, and replay does not " \
                   "model the wait for the slowest of each."
      TOO_MANY = "The work ran in more short-lived children at once than replay models for one parent."
      KILLED = "Many of the short-lived children were killed before they finished their recordings, so some of " \
               "their work is missing."
      ON_THREADS = "The units ran on threads that short-lived children started, and replay follows only the thread " \
                   "that each child begins with."

      # Of the children. So many may be exceptions to what the rest show.
      FEW = 0.1
      FEW_KILLED = 0.02

      # If a pool is empty at this part of the forks that could find it so, it is filled a batch at a time.
      BATCHED = 0.8

      # A pool's parent forks for all of it. Busier than this, it keeps its children waiting.
      BUSIEST_PARENT = 0.6

      # What a parent does beside its child varies, so the child must stay this many times as long.
      OUTLASTING = 1.5

      attr_reader :successions, :parent

      # Those that the point's units depend on.
      def self.at(tracks, point)
        all = tracks.grep(RecordingFile::Succession) #: untyped
        all.group_by(&:family).values.map { |successions| new(successions, point) }.select(&:relevant?)
      end

      def initialize(successions, point)
        @successions = successions
        @point = point
        @parent = successions.fetch(0).family.parent
        @turns = successions.map { |succession| succession.children.select { |child| beside_parent?(child) } }
                            .reject(&:empty?)
        @children = @turns.flatten
      end

      def visits = successions.sum { |succession| succession.visits.fetch(@point, 0) }
      def relevant? = visits.positive? || (parents_units? && !refusal)

      # Whether the parent marks one unit for each child. It is then replayed only as a part of this.
      def parents_units?
        count = parent&.visits&.[](@point) or return false
        !pool? && @children.any? && (count - @children.size).abs <= FEW * @children.size &&
          only_on?(parent, forker&.thread&.id)
      end

      # Why it cannot be replayed, or nil.
      def refusal
        return @refusal if defined?(@refusal)

        @refusal = unseen || unmodelled
      end

      def tracks = @tracks ||= @turns.map { |own| RecordingFile::JoinedSuccession.new(own, family, joint) }

      # The most that throughput can gain, as a fraction, before the parent holds it back.
      def room(change)
        return [(BUSIEST_PARENT / busy_share) - 1, 0.0].max if pool?

        change.speedups.empty? ? Float::INFINITY : single_room
      end

      def pool? = @turns.size > 1

      private

      def family = successions.fetch(0).family
      def forker = @forker ||= ForkingThread.find(parent, @children)
      def length = [@children.map(&:closed_at).max.to_i - @children.map(&:start).min.to_i, 1].max

      def busy_share = [forker.busy_share(@children.map(&:start).min, length), 1e-9].max

      def single_room
        @single_room ||= begin
          beside = @children.sum { |child| forker.time_beside(child) }
          spare = [@children.sum { |child| child.closed_at - child.start } - (OUTLASTING * beside), 0.0].max
          beside > FEW * spare ? spare / (length - spare) : Float::INFINITY
        end
      end

      # A flight recorder's parent has only its last seconds.
      def beside_parent?(child) = !parent.nil? && child.start >= parent.start && child.closed_at <= parent.finish

      def unseen
        return NOT_RECORDED if @children.size < 2 || forker.nil?

        KILLED if @children.count { |child| !child.ending } > [FEW_KILLED * @children.size, @turns.size].max
      end

      def unmodelled
        return TOO_MANY if @turns.size > Native::Model::MAX_PROCESSES
        return NOT_AWAITED unless awaited?
        return IN_BATCHES if batches?

        ON_THREADS unless tracks.all? { |track| only_on?(track, Native::Timeline::JOINED_THREAD) }
      end

      # A pool's parent is sometimes busy with another child.
      def awaited?
        missed = @children.count { |child| pool? ? forker.elsewhere?(child) : !forker.wait_for(child) }
        missed <= FEW * @children.size && forker.claim_on(@children) * 2 * @turns.size >= @children.size
      end

      def batches?
        ended = 0
        alone = @children.sort_by(&:start).count do |child|
          (ended <= child.set_up_from).tap { ended = [ended, child.closed_at].max }
        end
        pool? && alone * @turns.size >= BATCHED * @children.size
      end

      def only_on?(track, id)
        point = track.number_of("points", @point)
        own = track.threads.find { |thread| thread.id == id }&.number
        track.timeline.each_unit(track.start, track.finish) do |*unit|
          thread, _start, _finish, at = unit
          return false if at == point && thread != own
        end
        true
      end

      def joint
        @joint ||= RecordingFile::JoinedSuccession::Joint.new(
          thread: forker.thread.id, polls: forker.polls?(@turns.flat_map { |own| own.each_cons(2).to_a }),
          units: parents_units?, cores:, unseen_cpu:
        )
      end

      def reaped = parent.ending&.fetch("reaped", nil)

      # The parent's are over its whole recording, and so are the best measure of what was idle.
      def cores
        use = parent.ending&.fetch("cores", nil)
        use&.merge("own" => (use["own"] + (reaped / [parent.seconds, 1e-9].max)) / @turns.size) if reaped
      end

      def unseen_cpu
        all = successions.flat_map(&:children)
        seen = all.sum(0.0) { |child| child.ending&.fetch("cpu", nil).to_f - child.fact("cpu").to_f }
        ((reaped - seen) * 1e9 / all.size).round.clamp(0, 2**40) if reaped && reaped > seen
      end
    end
  end
end
