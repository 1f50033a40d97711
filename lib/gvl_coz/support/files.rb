# frozen_string_literal: true

require_relative "private_file"

module GvlCoz
  # Folders and temporary files. The fileutils and tmpdir gems could clash with the program's Gemfile.
  module Files
    class << self
      # A system call's error, without Ruby's name for the call.
      def cause(error) = error.message.sub(/ [@-] .*/m, "")

      def temporary_folder = ENV.fetch("TMPDIR", "").then { |name| File.directory?(name) ? name : "/tmp" }
      def fresh_path(folder = temporary_folder) = File.join(folder, "gvl_coz-#{Random.new.bytes(8).unpack1("H*")}")

      # Empty, and this user's alone. The caller deletes it.
      def temporary = File.new(fresh_path, File::RDWR | File::CREAT | File::EXCL, 0o600).binmode

      def make_folder(path, permissions = 0o777)
        make_folder(File.dirname(path)) unless File.exist?(File.dirname(path))
        Dir.mkdir(path, permissions) unless File.directory?(path)
        path
      rescue SystemCallError => e
        return path if File.directory?(path) # Another process got there first.

        raise FileError, "cannot make #{path}: #{cause(e)}"
      end

      # One that only this user can reach. Whoever can write in it can steer the process.
      def make_private_folder(path)
        return path if private_folder?(make_folder(path, 0o700))

        raise FileError, "#{path} must be a folder of this user's own, with permissions 700"
      end

      def private_folder?(path)
        status = File.lstat(path)
        status.directory? && status.owned? && status.mode.nobits?(0o077)
      end

      # No reader ever sees half of it.
      def write_whole(path, bytes)
        draft = "#{path}.#{Process.pid}"
        PrivateFile.write(draft, bytes)
        File.rename(draft, path)
      end

      # A file, or a folder with all that is in it.
      def remove(path)
        return File.delete(path) unless File.lstat(path).directory?

        PrivateFile.children(path).each { |name| remove(File.join(path.b, name)) }
        Dir.rmdir(path)
      rescue SystemCallError
        nil # Another process has.
      end
    end
  end
  private_constant :Files
end
