# frozen_string_literal: true

require_relative "files"

module GvlCoz
  # Writes an export or a page beside its path, and moves it there once it is whole. So a failure leaves an
  # earlier file of that name as it was.
  module Draft
    class << self
      # Yields an IO.
      def write(path, &)
        stream?(path) ? File.open(path, "wb", &) : replace(File.realdirpath(path), &)
        nil
      rescue SystemCallError => e
        raise FileError, "cannot write #{path}: #{Files.cause(e)}"
      end

      private

      # A pipe or a device cannot be replaced, and nor can whatever /dev/stdout is open on.
      def stream?(path) = File.exist?(path) && (!File.file?(path) || path.match?(%r{\A/(dev/(std|fd/)|proc/)}))

      def replace(path)
        earlier = File.stat(path) if File.exist?(path)
        raise Errno::EACCES if earlier && !earlier.writable?

        draft = Files.fresh_path(File.dirname(path))
        File.open(draft, "wbx") do |file|
          file.chmod(earlier.mode) if earlier
          yield file
        end
        File.rename(draft, path)
      ensure
        Files.remove(draft) if draft
      end
    end
  end
  private_constant :Draft
end
