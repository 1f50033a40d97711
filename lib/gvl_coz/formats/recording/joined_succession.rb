# frozen_string_literal: true

require_relative "succession"

module GvlCoz
  module RecordingFile
    # A succession with the parent's thread that forked and awaited it, for replay. That thread and the children's main
    # ones are one thread, and every other thread of a child is one of its own.
    class JoinedSuccession < Succession
      # `thread` is the id of the parent's. It `polls` if its sleeps are waits for work, and has `units` if those are
      # this succession's alone. `cores` is as in an ending, and `unseen_cpu` the nanoseconds of CPU time that a child
      # used before and after its recording. Each of the two is nil if it is not known.
      Joint = Struct.new(:thread, :polls, :units, :cores, :unseen_cpu, keyword_init: true)

      def initialize(children, family, joint)
        super(children, family)
        @parent = family.parent
        @joint = joint
        resident = [ending, @parent.ending].filter_map { |own| own&.fetch("resident", nil) }
        @ending = ending.to_h.merge("cores" => joint.cores, "resident" => (resident.sum if resident.any?))
        add_thread("main", true, 0)
      end

      private

      def begins(child) = child.ready_at

      def decode
        parent = renumbered(@parent, { @joint.thread => Native::Timeline::JOINED_THREAD })
        join([parent, @joint.polls, @joint.units], @joint.unseen_cpu&.*(children.size))
      end

      def thread_ids(child)
        child.outline.threads.filter_map do |id|
          _, name, main, priority = child.description(id)
          next [id, Native::Timeline::JOINED_THREAD] if id == child.main_thread

          [id, add_thread(name, main, priority)] unless BackgroundThread.named?(name)
        end.to_h
      end
    end
  end
end
