# frozen_string_literal: true

module GvlCoz
  module Analysis
    # Call trees as one tree of the targets in them. A target that recurses is entered only where it first comes.
    class TargetTree
      # A target's seconds, with all that it calls. `alone` is the part in no further method or line of the user's,
      # `roots` are the outermost calls of the threads that it ran in, and `places` its entries in the tree.
      Total = Struct.new(:number, :running, :outside, :running_alone, :outside_alone, :roots, :places)
      DOUBLES_IN_A_TIME = 6

      # By target; and for each root, the running and outside seconds that are in any target.
      attr_reader :totals, :roots

      # Takes pairs of a CallTree and its times.
      def initialize(trees)
        @totals = {}
        @roots = Hash.new { |all, root| all[root] = [0.0, 0.0] }
        @entries = []
        trees.each_with_index { |(tree, times), process| add_tree(tree.refresh, times, process) }
        @running, @outside = [0, 1].map { |part| [@roots.values.sum(0.0) { |both| both[part] }, 1e-9].max }
      end

      # Running and outside time count alike, each as a part of its own whole, since either may limit the program.
      def weigh(running, outside) = (running / @running) + (outside / @outside)

      # The targets that have at least this weight beneath that one.
      def beneath(target, least)
        @names ||= totals.keys
        @packed ||= @entries.flat_map { |number, last, ran, outside| [number, last, weigh(ran, outside)] }.pack("d*")
        found = Native.weights_beneath(@packed, totals.fetch(target).places.pack("L*"), totals.size, least)
        found.keys.map { |number| @names.fetch(number) }
      end

      private

      def add_tree(tree, times, process)
        @frames = tree.frames
        @calls = [0, -1, 0] + tree.calls.unpack("l<*")
        @known_targets = {}
        @entered = {}
        count_times(times)
        @children.fetch(0, []).each { |root| walk(root, [process, root]) }
      end

      # A parent always comes before its children, so one pass backwards sums every subtree.
      def count_times(times)
        count = @calls.size / 3
        @own = [Array.new(count, 0.0), Array.new(count, 0.0)]
        times.each_slice(DOUBLES_IN_A_TIME) do |stack, running, outside|
          next unless stack < count

          @own[0][stack] += running
          @own[1][stack] += outside
        end
        @whole = @own.map(&:dup)
        @children = []
        (count - 1).downto(1) { |stack| add_to_parent(stack) }
      end

      def add_to_parent(stack)
        running, outside = @whole #: [Array[Float], Array[Float]]
        return unless running[stack].positive? || outside[stack].positive?

        parent = @calls[stack * 3]
        parent = 0 unless parent.between?(0, stack - 1)
        running[parent] += running[stack]
        outside[parent] += outside[stack]
        (@children[parent] ||= []) << stack
      end

      # Without recursion, since a damaged file's tree can be of any depth. An Array among the steps leaves targets.
      def walk(top, root)
        steps = [top] #: Array[Integer | Array[Total]]
        path = []
        while (step = steps.pop)
          next leave(step, path) if step.is_a?(Array)

          fresh = enter(step, root, path)
          steps << fresh unless fresh.empty?
          count_own_time(step, root, path) unless path.empty?
          @children[step]&.then { |children| steps.concat(children) }
        end
      end

      def targets_at(stack)
        frame = @calls[(stack * 3) + 1]
        line = @calls[(stack * 3) + 2]
        @known_targets[(frame << 32) + line] ||= @frames.targets_at(frame, line).map { |name| total_for(name) }
      end

      def total_for(target) = totals[target] ||= Total.new(totals.size, 0.0, 0.0, 0.0, 0.0, {}, [])

      # `path` has, for each open entry, the Total that time in it belongs to alone.
      def enter(stack, root, path)
        native = @frames[@calls[(stack * 3) + 1]].native
        targets_at(stack).reject { |total| @entered[total.number] }.each do |total|
          open_entry(total, @whole[0][stack], @whole[1][stack])
          total.roots[root] = true
          path << (native ? path.last : total)
        end
      end

      def open_entry(total, running, outside)
        @entered[total.number] = true
        total.running += running
        total.outside += outside
        total.places << @entries.size
        @entries << [total.number, nil, running, outside]
      end

      def leave(entered, path)
        entered.each do |total|
          @entered.delete(total.number)
          @entries[total.places.last][1] = @entries.size
          path.pop
        end
      end

      def count_own_time(stack, root, path)
        running = @own[0][stack] #: Float
        outside = @own[1][stack] #: Float
        return unless running.positive? || outside.positive?

        roots[root][0] += running
        roots[root][1] += outside
        total = path.last or return
        total.running_alone += running
        total.outside_alone += outside
      end
    end
  end
end
