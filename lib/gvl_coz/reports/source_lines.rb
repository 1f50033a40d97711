# frozen_string_literal: true

require_relative "project_files"
require_relative "../stacks/target"

module GvlCoz
  module Reports
    # The lines of code around targets. A line target names its place. A method or a region is looked for by name,
    # and is quoted only if one place alone fits.
    class SourceLines
      # Lines quoted around a place. More come after it, where a method's body is.
      BEFORE = 3
      AFTER = 6

      # Characters. A generated file can have lines that would swell the page.
      LONGEST_LINE = 200

      TEMPLATE = %r{/.*\.\w+\z}

      # The block gives a template's costliest line, or nil if that is not known.
      def initialize(folder, &costly_line)
        @costly_line = costly_line
        @files = ProjectFiles.new(folder)
      end

      # For each target that was found: its `path` and `line` (or nil), and `lines` numbered from `first`.
      def around(targets)
        places = targets.to_h { |target| [target, named_place(target)] }.compact
        places.merge(search(targets)).to_h { |target, (path, line)| [target, quote(path, line)] }.compact
      end

      private

      # A template's method is named by its path.
      def named_place(spelling)
        target = Target.new(spelling)
        return [target.name, @costly_line.call(target.name)] if target.kind == "method" && TEMPLATE.match?(spelling)

        [target.file, target.line] if target.place? && target.valid?
      end

      def quote(path, line)
        path = @files.resolve(path) or return
        lines = @files.read(path).lines
        middle = line || 1
        return if middle > lines.size

        first = [middle - BEFORE, 1].max
        quoted = lines[(first - 1)...(middle + AFTER)].to_a
        { path:, line:, first:, lines: quoted.map { |text| text.chomp[0, LONGEST_LINE] } }
      end

      def search(targets)
        patterns = targets.to_h { |target| [target, patterns_for(target)] }.compact
        return {} if patterns.empty?

        found = Hash.new { |all, target| all[target] = [] }
        @files.each_ruby_file do |path, text|
          patterns.each { |target, own| found[target].concat(lines_in(text, own).map { |line| [path, line] }) }
        end
        found.select { |_target, places| places.one? }.transform_values(&:first)
      end

      def lines_in(text, patterns)
        name, line, owner = patterns
        return [] unless text.include?(name) && owner.match?(text)

        text.each_line.with_index(1).filter_map { |content, number| number if line.match?(content) }
      end

      # The name, what its line looks like, and what else its file must have.
      def patterns_for(target)
        name = Target.new(target).name
        case Target.new(target).kind
        when "region"
          spelt = Regexp.escape(name)
          [name, /^[^#]*GvlCoz\.region[( ]\s*(?::#{spelt}(?![\w?!])|:?["']#{spelt}["'])/, //]
        when "method" then method_patterns(name)
        end
      end

      def method_patterns(full_name)
        owner, separator, name = full_name.partition(/[#.]/)
        return if name.empty?

        constant = Regexp.escape(owner.split("::").last.to_s)
        definition = /^\s*(?:\w+ )?def #{"(?:self\\.)?" if separator == "."}#{Regexp.escape(name)}(?![\w?!=.])/
        top_level = owner == "Object"
        context = top_level ? /^def #{Regexp.escape(name)}\b/ : /^\s*(?:class|module) (?:\w*::)*#{constant}\b/
        [name, definition, context]
      end
    end
  end
end
