# frozen_string_literal: true

module GvlCoz
  # Finds the calls of blocks that outlived the method that they were written in, as callbacks and scopes do.
  # Ruby gives such a block that method's frame, so only its callers can tell the two apart.
  class StoredBlocks
    # What these call is always a block.
    RUNNERS = %w[BasicObject#instance_eval BasicObject#instance_exec Module#class_eval Module#class_exec
                 Module#module_eval Module#module_exec].freeze

    # The sampler keeps no more, and a damaged file's stacks can be of any depth.
    DEEPEST = 512

    def initialize(tree)
      @frames = tree.frames
      @calls = [0, -1, 0] + tree.calls.unpack("l<*")
      @runners = RUNNERS.flat_map { |name| @frames.named(name, native: false) }.to_h { |number| [number, true] }
    end

    # Yields each one's frame number and line, and those of the blocks inside it.
    def each
      return if @runners.empty?

      stacks = (1...(@calls.size / 3))
      suspects = stacks.select { |stack| run_as_block?(stack) }.to_h { |stack| [frame(stack), true] }
      stacks.each do |stack|
        next unless suspects.key?(frame(stack)) && run_as_block?(outermost(stack))

        yield frame(stack), @calls.fetch((stack * 3) + 2)
      end
    end

    private

    def frame(stack) = @calls.fetch((stack * 3) + 1)
    def parent(stack) = @calls.fetch(stack * 3).then { |above| above.between?(0, stack - 1) ? above : 0 }
    def run_as_block?(stack) = @runners.key?(frame(parent(stack))) && method?(@frames[frame(stack)])

    # A template or a named block has its place in its name, and is already called what it is.
    def method?(frame)
      name = frame.name
      path = frame.path
      !name.nil? && !path.nil? && !name.start_with?("block@") && !path.end_with?(name)
    end

    # The call of the same method that is furthest out.
    def outermost(stack)
      found = above = stack
      DEEPEST.times do
        break if (above = parent(above)).zero?

        found = above if frame(above) == frame(stack)
      end
      found
    end
  end
  private_constant :StoredBlocks
end
