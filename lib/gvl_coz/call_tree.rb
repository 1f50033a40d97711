# frozen_string_literal: true

require_relative "scope"

module GvlCoz
  # The sampler's stacks, with names.
  class CallTree
    # `path` is nil for a C method or function.
    Frame = Struct.new(:name, :path, :first_line, :native, :own)

    # One stack's time since it was last taken. `targets` are those that include it, outermost first.
    Sample = Struct.new(:targets, :root, :library, :running, :outside, :queued, :first_seen, :last_seen)

    # Of the time that is known to be a line's. A line that mostly calls other code is told apart well enough.
    MUCH_HIDDEN = 0.25
    # Of all the time. Less than this cannot change a verdict, whichever line it belongs to.
    LITTLE_HIDDEN = 0.01

    NO_TARGETS = [].freeze #: Array[String]

    # `source` has the calls and frames: the C core, or a recording's stacks.
    def initialize(scope, source)
      @scope = scope
      @source = source
      @frames = []
      @chains = [[]]
      @roots = [0]
      @libraries = [nil]
      @own_files = {}
      @lines = {}
      @hiding = {}
      @hidden = Hash.new(0.0)
      @shown = Hash.new(0.0)
      @time = 0.0
    end

    # Each of `times` is a stack's number, and then the rest of its Sample.
    def samples(times)
      refresh
      times.map do |node, *rest|
        Sample.new(@chains.fetch(node), @roots.fetch(node), @libraries.fetch(node), *rest).tap { weigh(node, _1) }
      end
    end

    # Frame numbers, each with the line of it that is the target, or nil for all of it.
    def aim_for(target)
      refresh
      kind = Target.kind(target)
      name = Target.name(target)
      return line_aim(name) if %w[line wait].include?(kind)

      numbers { |frame| frame.name == name && frame.native == (kind == "native") }.to_h { |number| [number, nil] }
    end

    # As samples name it: a wait as its line, and with the whole of a path.
    def spelling(target)
      place = Target.name(target)
      number = frames_in(place).first if %w[line wait].include?(Target.kind(target))
      number ? "line:#{@scope.shorten(@frames.fetch(number).path.to_s)}:#{line_of(place)}" : target
    end

    def seen?(target)
      return aim_for(target).any? unless %w[line wait].include?(Target.kind(target))

      aim_for(target).any? { |number, line| @lines.key?(line_key(number, line)) } || !fallback_for(target).nil?
    end

    # The method to use for a line target, where YJIT hides the line that a method is at.
    def fallback_for(target)
      return unless Target.kind(target) == "line"

      number = enclosing_frame(Target.name(target))
      name = number && @lines.key?(line_key(number, 0)) && @frames.fetch(number).name
      shown = @shown[spelling(target)]
      "method:#{name}" if name && (shown.zero? || @hidden[number] >= [shown * MUCH_HIDDEN, @time * LITTLE_HIDDEN].max)
    end

    def method_names
      @frames.filter_map { |frame| "#{frame.native ? "native" : "method"}:#{frame.name}" if frame.name }.uniq
    end

    private

    def weigh(node, sample)
      time = sample.running + sample.outside
      @time += time
      @hiding[node]&.then { |number| @hidden[number] += time }
      sample.targets.each { |target| @shown[target] += time }
    end

    def numbers = @frames.each_index.select { |number| yield @frames.fetch(number) }

    def frames_in(place)
      file = place.rpartition(":").first.delete_prefix("./")
      numbers { |frame| frame.path == file || frame.path&.end_with?("/#{file}") }
    end

    def line_key(number, line) = (number << 32) + line.to_i
    def line_of(place) = place.rpartition(":").last.to_i
    def line_aim(place) = frames_in(place).to_h { |number| [number, line_of(place)] }

    def enclosing_frame(place)
      frames_in(place).select { |number| @frames.fetch(number).first_line.to_i <= line_of(place) }
                      .max_by { |number| @frames.fetch(number).first_line.to_i }
    end

    # Nodes first: a frame always exists before a node that uses it.
    def refresh
      words = @source.calls(@chains.size).unpack("l<*") #: Array[untyped]
      @source.frames(@frames.size).each { |name, path, line, native| @frames << to_frame(name, path, line, native) }
      0.step(words.size - 1, 3) { |at| add_call(words[at], words[at + 1], words[at + 2]) }
    end

    def to_frame(name, path, first_line, native)
      path = first_line && path && Text.utf8(path)
      Frame.new(shown_name(name, path), path, first_line, native, !path.nil? && own?(path))
    end

    def own?(path) = @own_files.fetch(path) { @own_files[path] = @scope.include?(path) }

    def shown_name(name, path)
      return if name.nil? || @scope.our_frame?(name, path)

      @scope.method_name(Text.utf8(name), path)
    end

    def add_call(parent, number, line)
      parent = 0 unless parent.between?(0, @chains.size - 1)
      frame = (@frames[number] if number >= 0) || Frame.new
      note_line(number, line) if frame.path
      targets = targets_of(frame, line)
      @chains << (targets.empty? ? @chains.fetch(parent) : @chains.fetch(parent) | targets)
      @roots << (parent.zero? ? @roots.size : @roots.fetch(parent))
      @libraries << (frame.own ? nil : library_name(frame) || @libraries.fetch(parent))
    end

    def note_line(number, line)
      @lines[line_key(number, line)] = true
      @hiding[@chains.size] = number if line.zero?
    end

    def library_name(frame) = (frame.name unless frame.native)

    def targets_of(frame, line)
      return frame.name ? ["native:#{frame.name}"] : [] if frame.native
      return NO_TARGETS unless frame.own

      [("method:#{frame.name}" if frame.name),
       ("line:#{@scope.shorten(frame.path.to_s)}:#{line}" if line.positive?)].compact
    end
  end
  private_constant :CallTree
end
