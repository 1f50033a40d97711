# frozen_string_literal: true

module GvlCoz
  # Walks a call tree's stacks from the inside out, to find the user's code in them. A stack is a number, and 0 is none.
  class CallPaths
    def initialize(tree, scope)
      @frames = tree.frames
      @scope = scope
      @calls = [0, -1, 0] + tree.calls.unpack("l<*")
      @nearest_own = [0]
      (1...size).each { |stack| @nearest_own << (frame(stack).own ? stack : @nearest_own.fetch(parent(stack))) }
    end

    def size = @calls.size / 3
    def frame(stack) = @frames.at(@calls[(stack * 3) + 1] || -1, line(stack))

    # As it was recorded. Our own frames have no other name.
    def recorded_name(stack) = stack.between?(1, size - 1) ? @frames.rows.dig(@calls[(stack * 3) + 1], 0).to_s : ""

    # The targets that its innermost call enters.
    def targets(stack) = @frames.targets_at(@calls.fetch((stack * 3) + 1), line(stack))

    # A damaged file may name a parent that comes later.
    def parent(stack) = @calls[stack * 3].to_i.then { |above| above.between?(0, stack - 1) ? above : 0 }

    # Itself and all that called it, up to but without `top`.
    def outwards(stack, top = 0)
      Enumerator.produce(stack) { |inner| parent(inner) }.take_while { |one| one != top && one.positive? }
    end

    # The innermost part of it that ends in the user's code.
    def own(stack) = @nearest_own[stack] || 0
    def any_own? = @nearest_own.any?(&:positive?)
    def own_caller(stack) = own(parent(stack))

    # FILE:LINE of that. Where YJIT hides the line, it is the method's first.
    def where(stack)
      nearest = own(stack)
      return if nearest.zero?

      "#{@scope.shorten(frame(nearest).path.to_s)}:#{line_known?(nearest) ? line(nearest) : first_line(nearest)}"
    end

    # A template's method is named by its path.
    def template?(stack) = frame(stack).then { |own| !own.name.nil? && own.path.to_s.end_with?(own.name.to_s) }
    def partial?(stack) = File.basename(frame(stack).path.to_s.delete("\0")).start_with?("_")
    def line(stack) = @calls[(stack * 3) + 2].to_i
    def line_known?(stack) = line(stack).positive?

    # The user's innermost method, or else anyone's.
    def method_name(stack) = frame(own(stack)).name || names(outwards(stack)).first

    # What the user's code called to get there.
    def library_call(stack) = names(outwards(stack, own(stack))).then { own(stack).zero? ? _1.first : _1.last }

    def names(stacks) = stacks.filter_map { |stack| frame(stack).name }

    private

    def first_line(stack) = [frame(stack).first_line.to_i, 1].max
  end
  private_constant :CallPaths
end
