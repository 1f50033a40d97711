# frozen_string_literal: true

module GvlCoz
  module Experiments
    # Which files are the user's own. By default, all but Ruby's, the gems' and ours.
    class Scope
      OWN_FOLDER = File.expand_path("../..", __dir__.to_s)
      GLOB_FLAGS = File::FNM_PATHNAME | File::FNM_EXTGLOB | File::FNM_DOTMATCH

      def initialize(globs)
        @root = "#{Text.utf8(Dir.pwd)}/"
        @globs = globs&.flat_map { |glob| [glob, "#{glob.chomp("/")}/**/*"] }
        ruby = defined?(RbConfig) ? RbConfig::CONFIG.values_at("rubylibprefix", "sitedir", "vendordir") : []
        @foreign = ["<internal:", *ruby.compact.map { |folder| "#{folder}/" }]
      end

      def include?(path)
        return false if ours?(path)

        globs = @globs
        if globs
          return globs.any? do |glob|
            [path, shorten(path)].any? do |each|
              File.fnmatch?(glob, each, GLOB_FLAGS)
            end
          end
        end

        !path.start_with?(*@foreign) && !path.b.match?(%r{/gems/[^/]+-[\d.a-f]+[^/]*/|/bin/(?:bundle|rake)\z}n)
      end

      def ours?(path) = path.start_with?("#{OWN_FOLDER}/gvl_coz")
      def shorten(path) = path.delete_prefix(@root)
    end
  end
end
