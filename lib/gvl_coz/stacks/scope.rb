# frozen_string_literal: true

module GvlCoz
  # Which files are the user's own. By default, all but Ruby's, the gems' and ours; under Rails, within the app.
  class Scope
    GLOB_FLAGS = File::FNM_PATHNAME | File::FNM_EXTGLOB | File::FNM_DOTMATCH
    # Action View compiles a template to a method whose name differs from one process to the next.
    TEMPLATE = /#_\w+__+\d+_\d+\z/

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

    def initialize(globs, folders = Scope.folders)
      @globs = globs&.flat_map { |glob| [glob, "#{glob.chomp("/")}/**/*"] }
      @root, @ours, @foreign, @app = folders.values_at("root", "ours", "foreign", "app")
    end

    def include?(path)
      return false if ours?(path)

      globs = @globs
      return globs.product([path, shorten(path)]).any? { |glob, form| File.fnmatch?(glob, form, GLOB_FLAGS) } if globs

      return false if @app && !path.start_with?(@root)

      !path.start_with?(*@foreign) && !path.b.match?(%r{/gems/[^/]+-[\d.a-f]+[^/]*/|/bin/(?:bundle|rake)\z}n)
    end

    def ours?(path) = path.start_with?("#{@ours}/")
    def our_frame?(name, path) = name&.start_with?("GvlCoz") || (path && ours?(path))
    def shorten(path) = path.delete_prefix(@root)
    def method_name(name, path) = path && TEMPLATE.match?(name.b) ? shorten(path) : name
  end
  private_constant :Scope
end
