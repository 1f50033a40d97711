# frozen_string_literal: true

require_relative "gem_file"

module GvlCoz
  # Which files are the user's own, and what they and their methods are called. By default that is all but Ruby's, the
  # gems' and ours; under Rails, within the app. An engine's code counts wherever it is.
  class Scope
    GLOB_FLAGS = File::FNM_PATHNAME | File::FNM_EXTGLOB | File::FNM_DOTMATCH
    LAUNCHER = %r{/bin/(?:bundle|rake)\z}n

    # Action View and Tilt compile a template to a method whose name differs from one process to the next.
    TEMPLATE = /(?:\A|[#.])(?:_\w+__+\d+_\d+|__tilt_\d+)\z/

    # Version 0.1.0 recorded these for whatever has no name, and a temporary name may have one.
    ADDRESS = /:0x\h+(?=>)/n

    # Where things are in this process. A recording keeps these, to be read on another machine.
    def self.folders
      ruby = defined?(RbConfig) ? RbConfig::CONFIG.values_at("rubylibprefix", "sitedir", "vendordir") : []
      app = App.root&.then { |path| Text.utf8(path) }
      { "root" => "#{app || working_folder}/", "ours" => File.dirname(__dir__.to_s), "app" => !app.nil?,
        "foreign" => ["<internal:", *ruby.compact.map { |folder| "#{folder}/" }] }
    end

    def self.working_folder
      Text.utf8(Dir.pwd)
    rescue SystemCallError
      "." # It was deleted.
    end
    private_class_method :working_folder

    # `adopted` has more folders that count as the user's.
    def initialize(globs, folders = Scope.folders, adopted = [])
      @globs = globs&.flat_map { |glob| [glob, "#{glob.chomp("/")}/**/*"] }
      @folders = folders
      @adopted = adopted
      @root, @ours, @foreign, @app = folders.values_at("root", "ours", "foreign", "app")
    end

    # Whether the user said which files, so that none may be added.
    def chosen? = !@globs.nil?
    def adopting(more) = chosen? ? self : Scope.new(nil, @folders, @adopted | more)

    # An engine with models has a domain, and its lib/ is part of that. Any other's lib/ is plumbing.
    def with_engines_among(paths)
      models = paths.select { |path| path.b.include?("/app/models/") }
      adopting(models.filter_map { |path| GemFile.new(path).domain_lib })
    end

    def include?(path)
      return false if ours?(path)

      globs = @globs
      return globs.product(spellings(path)).any? { |glob, form| File.fnmatch?(glob, form, GLOB_FLAGS) } if globs

      file = GemFile.new(path)
      return true if file.engine_app? || path.start_with?(*@adopted)

      file.folder.nil? && in_project?(path)
    end

    def ours?(path) = path.start_with?("#{@ours}/")
    def our_frame?(name, path) = name&.start_with?("GvlCoz") || (path && ours?(path))

    # Always the end of the path, and the same on every machine.
    def shorten(path)
      [path.delete_prefix(@root), GemFile.new(path).short_path].compact.min_by(&:bytesize).to_s
    end

    # Every way in which a user may write the whole of it.
    def spellings(path) = [path, path.delete_prefix(@root), shorten(path)].uniq

    def template?(name, path) = !path.nil? && TEMPLATE.match?(name.b)

    def method_name(name, path)
      return shorten(path.to_s) if template?(name, path)

      name.b.gsub(ADDRESS, "").force_encoding(name.encoding)
    end

    private

    def in_project?(path)
      return false if @app && !path.start_with?(@root)

      !path.start_with?(*@foreign) && !LAUNCHER.match?(path.b)
    end
  end
  private_constant :Scope
end
