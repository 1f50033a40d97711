# frozen_string_literal: true

require_relative "../support/files"

module GvlCoz
  module Reports
    # The files that a page may quote. A profile can come from anyone, and its page goes to others, so these are only
    # code, inside one folder, and not hidden or where a project keeps its settings and secrets.
    class ProjectFiles
      CODE = /\.(?:rb|rake|erb|haml|slim|jbuilder|builder)\z/
      PRIVATE = %r{(?:\A|/)(?:\.|config/)|secret|credential}i
      NOT_SEARCHED = %w[vendor node_modules tmp log test spec].freeze

      # Bytes in a file, and entries and bytes in a search. They keep a report quick in a huge folder.
      LARGEST = 1 << 20
      MOST_ENTRIES = 20_000
      MOST_BYTES = 32 << 20

      def initialize(folder)
        @root = Text.utf8(File.join(File.realpath(folder), ""))
      rescue SystemCallError => e
        raise FileError, "cannot read #{folder}: #{Files.cause(e)}"
      end

      # Its path within the folder, after any links, or nil if it may not be quoted.
      def resolve(path)
        real = Text.utf8(File.realpath(path, @root))
        return unless real.valid_encoding? && real.start_with?(@root) && File.file?(real) && File.size(real) <= LARGEST

        real.delete_prefix(@root).then { |inner| inner if CODE.match?(inner) && !PRIVATE.match?(inner) }
      rescue SystemCallError, ArgumentError, EncodingError
        nil
      end

      def read(path)
        Text.valid(File.binread(@root + path))
      rescue SystemCallError
        ""
      end

      # Yields none where there is too much to search, since a second definition could then go unseen.
      def each_ruby_file
        paths = entries.grep(/\.rb\z/).filter_map { |path| resolve(path) }.uniq
        paths.each { |path| yield path, read(path) } if paths.sum { |path| File.size?(@root + path).to_i } <= MOST_BYTES
      end

      private

      def entries
        all = children("")
        all.each do |path|
          return [] if all.size > MOST_ENTRIES

          all.concat(children("#{path}/")) unless NOT_SEARCHED.include?(path) || File.symlink?(@root + path)
        end
      end

      def children(prefix)
        names = Dir.children(@root + prefix, encoding: Encoding::UTF_8).select(&:valid_encoding?)
        names.sort.map { |name| prefix + name }.grep_v(PRIVATE)
      rescue SystemCallError
        []
      end
    end
  end
end
