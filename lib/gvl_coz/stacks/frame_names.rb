# frozen_string_literal: true

module GvlCoz
  # The methods in a call tree, by number, by name and by file.
  class FrameNames
    # `path` is nil for a C method or function, and `own` says whether it is in the user's code.
    Frame = Struct.new(:name, :path, :first_line, :native, :own)
    UNKNOWN = Frame.new.freeze

    # As they were added.
    attr_reader :rows

    def initialize(scope)
      @scope = scope
      @rows = []
      @frames = []
      @by_name = {}
      @by_file_name = {}
      @own_files = {}
      @short_paths = {}
      @block_lines = {}
    end

    def size = @frames.size
    def [](number) = (@frames[number] if number >= 0) || UNKNOWN

    # The same, but with no name at a line of a block that was kept and called later. The method that it was written in
    # is not running there.
    def at(number, line) = @block_lines[number]&.[](line) || self[number]

    def note_stored_block(number, line)
      (@block_lines[number] ||= {})[line] ||= self[number].dup.tap { |frame| frame.name = nil }
    end

    # Takes its name, path, first line and nativeness.
    def add(row)
      rows << row
      recorded, path, first_line, native = row
      path = first_line && path && Text.utf8(path)
      names = recorded.nil? || @scope.our_frame?(recorded, path) ? [] : names_for(Text.utf8(recorded), path, first_line)
      names.each { |name| (@by_name[name] ||= []) << size }
      (@by_file_name[file_name(path)] ||= []) << size if path
      Frame.new(names.first, path, first_line, native, !path.nil? && own?(path)).tap { |frame| @frames << frame }
    end

    def named(name, native:) = @by_name.fetch(name, []).select { |number| self[number].native == native }

    # The end of a path is enough.
    def in_file(path)
      file = path.delete_prefix("./")
      ending = "/#{file}"
      @by_file_name.fetch(file_name(file), []).select do |number|
        whole = self[number].path.to_s
        whole == file || whole.end_with?(ending)
      end
    end

    def enclosing(path, line)
      begun = in_file(path).select { |number| self[number].first_line.to_i <= line }
      begun.max_by { |number| self[number].first_line.to_i }
    end

    # The targets that a call at this line of this frame enters, outermost first.
    def targets_at(number, line)
      frame = at(number, line)
      return [] unless frame.native || frame.own

      place = "line:#{shorten(frame.path.to_s)}:#{line}" if frame.own && line.positive?
      [whole_target(frame), place].compact
    end

    def method_targets(most = size) = @frames.first(most).filter_map { |frame| whole_target(frame) }.uniq

    private

    # The one to show, and then the others that a target may use.
    def names_for(recorded, path, first_line)
      return @scope.spellings(path).reverse if path && @scope.template?(recorded, path)
      return ["block@#{shorten(path)}:#{first_line}"] if path && method_body?(recorded, path)

      [@scope.method_name(recorded, path), recorded].uniq
    end

    # Ruby gives the block of a define_method no class, and the name of the method that it was written in.
    # A target's name needs a dot, which the path supplies.
    def method_body?(name, path) = !name.b.match?(/[#.]/n) && file_name(path).include?(".")

    def shorten(path) = @short_paths[path] ||= @scope.shorten(path)
    def own?(path) = @own_files.fetch(path) { @own_files[path] = @scope.include?(path) }
    def file_name(path) = path.b.rpartition("/").last
    def whole_target(frame) = frame.name && "#{frame.native ? "native" : "method"}:#{frame.name}"
  end
  private_constant :FrameNames
end
