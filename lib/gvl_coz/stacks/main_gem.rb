# frozen_string_literal: true

require_relative "call_paths"
require_relative "gem_file"

module GvlCoz
  # Finds the gem that is the program, where the user's own code does no more than start it.
  class MainGem
    # Of the time. With less in the user's other lines, there is nothing of theirs to choose between.
    LITTLE = 0.1

    # Of the running time. A server's own work and the sampler's misses take the rest.
    MOST = 0.75
    DOUBLES_IN_A_TIME = 6

    def initialize(tree)
      @tree = tree
      @files = {}
    end

    # Launchers and servers are around all of the work too, but as one chain of calls. The program branches out.
    def folder
      return unless only_starts_it?

      all = running.values.sum(0.0)
      around = Hash.new(0.0)
      calls = Hash.new { |by_gem, gem| by_gem[gem] = {} }
      running.each do |stack, seconds|
        library_calls(stack).each do |gem, own|
          around[gem] += seconds
          own.each { |call| calls[gem][call] = true }
        end
      end
      around.select { |_gem, seconds| seconds >= all * MOST }.keys.max_by { |gem| [calls[gem].size, gem] }
    end

    private

    def paths = @paths ||= CallPaths.new(@tree, @tree.scope)
    def file(path) = @files[path] ||= GemFile.new(path)

    # One line that mostly waits, or is mostly in one C method, is a call to a driver. It is itself the place to edit.
    def only_starts_it?
      active = @tree.places.active
      heaviest, *others = @tree.places.lines.map { |_number, _line, seconds| seconds }
      return false if others.sum(0.0) >= active * LITTLE || under_rails?

      heaviest.to_f < active * LITTLE || running.values.sum(0.0) - in_one_c_method >= active / 2
    end

    def in_one_c_method
      in_c = running.select { |stack, _seconds| stack.positive? && paths.frame(stack).path.nil? }
      in_c.group_by { |stack, _seconds| paths.frame(stack).name }.values.map { _1.sum(0.0, &:last) }.max.to_f
    end

    def under_rails? = @tree.frames.rows.any? { |_name, path| path && file(path).rails? }

    def running
      @running ||= begin
        times = @tree.times.unpack("d*") #: untyped
        times.each_slice(DOUBLES_IN_A_TIME).with_object(Hash.new(0.0)) do |(stack, seconds), sums|
          sums[stack.to_i] += seconds if seconds.positive? && stack < paths.size
        end
      end
    end

    # Those beneath the user's innermost code, by their gem's folder.
    def library_calls(stack)
      paths.outwards(stack, paths.own(stack)).group_by { |call| gem_at(call) }.except(nil)
    end

    def gem_at(stack) = paths.frame(stack).path&.then { |path| file(path).folder unless @tree.scope.ours?(path) }
  end
  private_constant :MainGem
end
