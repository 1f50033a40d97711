# frozen_string_literal: true

require_relative "shared_calls"
require_relative "track"

module GvlCoz
  module RecordingFile
    # Short-lived children that ran one after another, as one track. Its header is that of the first. Threads of one
    # name are one thread, which does nothing between two children.
    class Succession < Track
      # A program may give each child's threads names of their own. Past this many, the rest go without.
      MOST_NAMED_THREADS = 64

      NAME_KINDS = %w[points labels regions queries].freeze

      # What successions that ran side by side have in common. `parent` is nil if there was no one that was recorded.
      class Family
        attr_reader :parent, :pool

        def initialize(parent, pool)
          @parent = parent
          @pool = pool
        end
      end

      attr_reader :children, :family

      def initialize(children, family)
        super(SharedCalls.new)
        @children = children
        @family = family
        @header = children.fetch(0).header
        @ending = sum_of(children.filter_map(&:ending))
        @warnings = children.flat_map(&:warnings).uniq
        @thread_mode = children.filter_map(&:thread_mode).first
        @served = children.any?(&:noted_served?)
        @numbers = Hash.new { |all, kind| all[kind] = {} }
        @slots = {}
        children.each { |child| NAME_KINDS.each { |kind| name_numbers(child, kind) } }
      end

      def processes = children
      def dropped = children.sum(&:dropped)
      def stacks = timeline.then { family.pool.stacks }

      # The middle of it, in the same family.
      def excerpt(fraction)
        count = (children.size * fraction).ceil.clamp(1, children.size)
        Succession.new(children.drop((children.size - count) / 2).first(count), family)
      end

      private

      def decode = join(nil, nil)
      def begins(child) = child.start

      def join(parent, unseen_cpu)
        left = children.dup
        Native::Timeline.join(start, parent, unseen_cpu) do
          child = left.shift or next
          [renumbered(child, thread_ids(child)), child.set_up_from, begins(child), child.closed_at]
        end
      end

      def renumbered(process, threads)
        [process.blocks.map(&:to_s), threads, process.stack_numbers(family.pool),
         *NAME_KINDS.map { |kind| name_numbers(process, kind).pack("L*") }]
      end

      def name_numbers(process, kind)
        process.names(kind).map do |name|
          next Native::NAME_LIMIT unless name

          @numbers[kind].fetch(name) do
            names(kind).size < Native::NAME_LIMIT ? add_name(kind, name) : Native::NAME_LIMIT
          end
        end
      end

      def add_name(kind, name) = @numbers[kind][name] = (names(kind) << name).size - 1

      # A child's second thread of some name goes on from where the last child's second one stopped.
      def thread_ids(child)
        seen = Hash.new(0)
        child.outline.threads.sort.to_h do |id|
          _, name, main, priority = child.description(id)
          name = slot_name(main ? "main" : name)
          [id, @slots[[name, seen[name] += 1]] ||= add_thread(name, main, priority)]
        end
      end

      def slot_name(name)
        return name if name.nil? || BackgroundThread.named?(name)

        own = "#{name} in children"
        own if @slots.size < MOST_NAMED_THREADS || @slots.key?([own, 1])
      end

      def add_thread(name, main, priority)
        (@descriptions.size + 1).tap { |id| @descriptions[id] = [id, name, main, priority, nil] }
      end

      def sum_of(endings)
        return if endings.empty?

        counts = endings.filter_map { |ending| ending["allocations"] }
        allocations = counts.reduce { |sum, more| sum.merge(more) { |_size, one, other| one + other } }
        sockets = endings.map { |ending| ending["sockets"] }
        { "dropped" => dropped, "resident" => endings.filter_map { |ending| ending["resident"] }.max,
          "allocations" => allocations, "sockets" => (sockets.max if sockets.all?) }
      end
    end
  end
end
