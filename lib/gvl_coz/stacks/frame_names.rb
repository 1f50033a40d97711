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
    end

    def size = @frames.size
    def [](number) = (@frames[number] if number >= 0) || UNKNOWN

    # Takes its name, path, first line and nativeness.
    def add(row)
      rows << row
      name, path, first_line, native = row
      path = first_line && path && Text.utf8(path)
      name = name.nil? || @scope.our_frame?(name, path) ? nil : @scope.method_name(Text.utf8(name), path)
      (@by_name[name] ||= []) << size if name
      (@by_file_name[file_name(path)] ||= []) << size if path
      Frame.new(name, path, first_line, native, !path.nil? && own?(path)).tap { |frame| @frames << frame }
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
      frame = self[number]
      return [] unless frame.native || frame.own

      place = "line:#{@scope.shorten(frame.path.to_s)}:#{line}" if frame.own && line.positive?
      [whole_target(frame), place].compact
    end

    def method_targets(most = size) = @frames.first(most).filter_map { |frame| whole_target(frame) }.uniq

    private

    def own?(path) = @own_files.fetch(path) { @own_files[path] = @scope.include?(path) }
    def file_name(path) = path.b.rpartition("/").last
    def whole_target(frame) = frame.name && "#{frame.native ? "native" : "method"}:#{frame.name}"
  end
  private_constant :FrameNames
end
