# frozen_string_literal: true

module GvlCoz
  module Replay
    # The thread of a parent that waited for most of its children, and what it did meanwhile.
    class ForkingThread
      Block = Struct.new(:start, :finish, :why, :stack)

      # The numbers are those of span_kind and release_reason, in offline/timeline.h.
      BLOCKED = 3
      SLEEP = 2

      WAITS = /\A(?:Process(?:::Status)?\.wait|Kernel[#.](?:system|`)|IO\.popen)/

      # These wait for a child only if they return when it ends. So many nanoseconds allow for a large heap.
      MAY_WAIT = /\A(?:IO#(?:read|gets|each_line|close)|Marshal\.load|Thread#(?:join|value))/
      PROMPTLY = 10_000_000

      # Of the gaps between children. If so many have the same number of sleeps, those are a part of the work.
      REGULAR = 0.95

      attr_reader :thread

      def self.find(parent, children)
        blocks = parent.threads.to_h { |thread| [thread.number, []] }
        parent.timeline.each_span(parent.start, parent.finish) do |*span|
          number, kind, start, finish, _continues, why, stack = span
          blocks[number]&.push(Block.new(start, finish, why, stack)) if kind == BLOCKED
        end
        all = parent.threads.map { |thread| new(parent, thread, blocks.fetch(thread.number)) }
        all.max_by { |candidate| candidate.claim_on(children) }
      end

      def initialize(parent, thread, blocks)
        @parent = parent
        @thread = thread
        @blocks = blocks
        @names = {}
      end

      # A thread that only joins the forking one waits too, but is not woken by each child.
      def claim_on(children) = children.filter_map { |child| wait_for(child) }.uniq(&:start).size

      # The Block in which it was waiting as the child ended, or nil.
      def wait_for(child)
        block = block_at(child.closed_at) or return
        name = name_of(block)
        prompt = block.finish - child.closed_at < PROMPTLY && (name ? MAY_WAIT.match?(name) : block.why != SLEEP)
        block if prompt || WAITS.match?(name.to_s)
      end

      # The nanoseconds of the child's life before that wait began.
      def time_beside(child) = [(wait_for(child)&.start || child.closed_at) - child.start, 0].max

      # Of a stretch of time: the part in which it neither waited for a child nor slept.
      def busy_share(from, length)
        resting = @blocks.select { |block| block.why == SLEEP || waits?(block) }
        to = from + length
        rested = resting.sum { |block| block.finish.clamp(from, to) - block.start.clamp(from, to) }
        (length - rested.to_i) / length.to_f
      end

      # Whether it was blocked in something else as the child ended.
      def elsewhere?(child) = !block_at(child.closed_at).nil? && wait_for(child).nil?

      # Takes pairs of children that followed one another.
      def polls?(pairs)
        sleeps = @blocks.select { |block| block.why == SLEEP }
        counts = pairs.map do |before, after|
          index_at(sleeps, after.set_up_from) - index_at(sleeps, before.closed_at)
        end
        counts.tally.values.max.to_i < REGULAR * counts.size
      end

      private

      def waits?(block) = name_of(block).then { |name| name.nil? || WAITS.match?(name) || MAY_WAIT.match?(name) }
      def index_at(blocks, time) = blocks.bsearch_index { |block| block.finish > time } || blocks.size
      def block_at(time) = @blocks[index_at(@blocks, time)]&.then { |block| block if block.start <= time }

      # Of the innermost Ruby method.
      def name_of(block)
        @names.fetch(block.stack) do
          stack = block.stack
          stack = @parent.stacks.call(stack)&.first.to_i while frame_at(stack)&.last
          @names[block.stack] = frame_at(stack)&.first
        end
      end

      def frame_at(stack) = @parent.stacks.call(stack)&.then { |_parent, frame, _line| @parent.stacks.frame(frame) }
    end
  end
end
